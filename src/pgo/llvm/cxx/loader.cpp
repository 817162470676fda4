#include "pgo/llvm/cxx/loader.h"

#include <sys/mman.h>
#include <unistd.h>

#include <llvm/ExecutionEngine/JITEventListener.h>
#include <llvm/ExecutionEngine/RTDyldMemoryManager.h>
#include <llvm/Object/ELFObjectFile.h>
#include <llvm/Support/Memory.h>
#include <llvm/Support/MemoryBuffer.h>

using namespace llvm;

// One mapping holds all sections, so they are within each other's reach.
struct jitscope_cxx_object final : RTDyldMemoryManager {
    uint8_t *start = nullptr;
    size_t used = 0, size = 0;
    uint64_t (*resolve)(const char *name) = nullptr;
    std::vector<jitscope_section> sections;
    bool is_known_to_debuggers = false;

    ~jitscope_cxx_object() override {
        if (is_known_to_debuggers)
            JITEventListener::createGDBRegistrationListener()->notifyFreeingObject(key());
        RTDyldMemoryManager::deregisterEHFrames();
        if (start)
            munmap(start, size);
    }

    JITEventListener::ObjectKey key() const {
        return reinterpret_cast<uintptr_t>(this);
    }

    bool reserve(size_t most) {
        size = alignTo(most, getpagesize());
        void *mapping = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        start = mapping == MAP_FAILED ? nullptr : static_cast<uint8_t *>(mapping);
        return start;
    }

    uint8_t *allocateCodeSection(uintptr_t needed, unsigned alignment, unsigned, StringRef) override {
        size_t offset = alignTo(used, std::max(alignment, 1U));
        if (offset + needed > size)
            return nullptr;
        used = offset + needed;
        return start + offset;
    }

    uint8_t *allocateDataSection(uintptr_t needed, unsigned alignment, unsigned id, StringRef name,
                                 bool) override {
        return allocateCodeSection(needed, alignment, id, name);
    }

    bool finalizeMemory(std::string *) override {
        size_t kept = alignTo(used, getpagesize());
        if (kept < size && munmap(start + kept, size - kept) == 0)
            size = kept;
        sys::Memory::InvalidateInstructionCache(start, used);
        return mprotect(start, size, PROT_READ | PROT_EXEC) != 0;
    }

    uint64_t getSymbolAddress(const std::string &name) override {
        return resolve(name.c_str());
    }
};

// What a static linker does, and RuntimeDyld does not: an x86-64 instruction that goes through the GOT, to
// what has turned out to be near, goes there directly.
static void relax(uint8_t *field) {
    enum { INDIRECT = 0xff, CALL_MODE = 0x15, JUMP_MODE = 0x25, LOAD = 0x8b };
    enum { NO_OP = 0x90, ADDRESS_SIZE = 0x67, CALL = 0xe8, JUMP = 0xe9, LOAD_ADDRESS = 0x8d };
    uint8_t *next = field + sizeof(int32_t), *opcode = field - 2;
    int64_t distance = support::endian::read64le(next + int32_t(support::endian::read32le(field))) -
                       reinterpret_cast<uintptr_t>(next);
    if (!isInt<32>(distance))
        return;
    if (opcode[0] == LOAD)
        opcode[0] = LOAD_ADDRESS;
    else if (opcode[0] == INDIRECT && opcode[1] == CALL_MODE)
        opcode[0] = ADDRESS_SIZE, opcode[1] = CALL;
    else if (opcode[0] == INDIRECT && opcode[1] == JUMP_MODE)
        opcode[0] = NO_OP, opcode[1] = JUMP;
    else
        return;
    support::endian::write32le(field, distance);
}

static void relax_all(const object::ObjectFile &file, const RuntimeDyld::LoadedObjectInfo &places) {
    enum { TO_FIELD_END = -4 };
    if (file.getArch() != Triple::x86_64)
        return;
    for (const object::SectionRef &section : file.sections())
        for (object::ELFRelocationRef relocation : section.relocations()) {
            if ((relocation.getType() != ELF::R_X86_64_GOTPCRELX &&
                 relocation.getType() != ELF::R_X86_64_REX_GOTPCRELX) ||
                cantFail(relocation.getAddend()) != TO_FIELD_END)
                continue;
            uint64_t code = places.getSectionLoadAddress(*cantFail(section.getRelocatedSection()));
            relax(reinterpret_cast<uint8_t *>(code + relocation.getOffset()));
        }
}

static LLVMErrorRef fail(StringRef reason) {
    return LLVMCreateStringError(reason.str().c_str());
}

LLVMErrorRef jitscope_cxx_object_load(const jitscope_cxx_load *load, uint64_t *address_out,
                                      jitscope_cxx_object **object_out) {
    // A relocation takes more room in the file than its stub does in memory. The rest is for alignment.
    enum { GROWTH = 2, SLACK = 64 * 1024 };
    MemoryBufferRef bytes = unwrap(load->bytes)->getMemBufferRef();
    auto file = object::ObjectFile::createObjectFile(bytes);
    if (!file)
        return wrap(file.takeError());
    auto object = std::make_unique<jitscope_cxx_object>();
    object->resolve = load->resolve;
    if (!object->reserve(GROWTH * bytes.getBufferSize() + SLACK))
        return fail("out of memory");

    RuntimeDyld linker(*object, *object);
    auto places = linker.loadObject(**file);
    if (!linker.hasError())
        linker.resolveRelocations();
    if (linker.hasError())
        return fail(linker.getErrorString());

    relax_all(**file, *places);
    if (object->finalizeMemory(nullptr))
        return fail(strerror(errno));
    linker.registerEHFrames();

    for (const object::SectionRef &section : (*file)->sections())
        if (uint64_t address = places->getSectionLoadAddress(section))
            object->sections.push_back({nullptr, address, section.getIndex(), 0});
    if (load->tells_debuggers)
        JITEventListener::createGDBRegistrationListener()->notifyObjectLoaded(object->key(), **file, *places);
    object->is_known_to_debuggers = load->tells_debuggers;
    *address_out = linker.getSymbol(load->symbol).getAddress();
    *object_out = object.release();
    return nullptr;
}

void jitscope_cxx_object_unload(jitscope_cxx_object *object) {
    delete object;
}

void jitscope_cxx_object_describe(const jitscope_cxx_object *object, jitscope_object *description) {
    description->sections = object->sections.data();
    description->section_count = object->sections.size();
}
