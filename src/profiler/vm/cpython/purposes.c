#include "profiler/vm/cpython/purposes.h"

#include "base/must.h"
#include "base/text.h"
#include "profiler/vm/purpose.h"

/* The interpreter, and the standard library's extension modules. */
#define NATIVE "*python*"

/* "json.dumps" for that function of any file in json/, but "Counter.update". */
static char *spell_library(const struct jitscope_function *function) {
    if (strchr(function->name, '.'))
        return jitscope_must_format("%s", function->name);
    const char *module = function->file + strlen("<frozen ");
    for (const char *at = function->file; (at = strstr(at, "/python3.")) && (at = strchr(at + 1, '/'));)
        module = at + 1;
    return jitscope_must_format("%.*s.%s", (int)strcspn(module, "./>"), module, function->name);
}

/* The C function of a method is OWNER_METHOD, often with an ending: "list.sort" for list_sort_impl. */
static char *spell_method(const struct jitscope_function *function) {
    const char *owner = function->name + (*function->name == '_'), *method = strchr(owner, '_') + 1;
    int length = (int)strcspn(method, "."), owner_length = (int)(method - owner) - 1;
    const char *ending = strstr(method, "_impl");
    length = ending ? (int)(ending - method) : length;
    if (jitscope_text_starts_with(owner, "builtin_"))
        return jitscope_must_format("%.*s", length, method);
    if (jitscope_text_starts_with(owner, "unicode_"))
        return jitscope_must_format("str.%.*s", length, method);
    return jitscope_must_format("%.*s.%.*s", owner_length, owner, length, method);
}

/* "json" for all of _json.cpython-311-x86_64-linux-gnu.so, which may have no symbols. */
static char *spell_extension(const struct jitscope_function *function) {
    const char *name = jitscope_text_base_name(function->module);
    name += *name == '_';
    return jitscope_must_format("%.*s", (int)strcspn(name, "."), name);
}

const struct jitscope_vm_rule jitscope_cpython_purposes[] = {
    {JITSCOPE_PURPOSE_STARTS, .file = "<frozen @(importlib*|zipimport|site|getpath)>", .label = "import"},
    {JITSCOPE_PURPOSE_RELAYS, .file = "<frozen runpy>"},
    {JITSCOPE_PURPOSE_OPERATION, .file = "<string>", .name = JITSCOPE_CPYTHON_GENERATED,
     .label = "generated code"},
    {JITSCOPE_PURPOSE_RELAYS, .file = JITSCOPE_CPYTHON_STANDARD "threading.py",
     .name = "?(Thread.)@(run|_bootstrap*)"},
    {JITSCOPE_PURPOSE_OPERATION, .file = "@(<frozen *>|" JITSCOPE_CPYTHON_STANDARD "!(*-packages/*).py)",
     .spell = spell_library},

    {JITSCOPE_PURPOSE_COLLECTS, NATIVE, .name = "@(gc_collect*|collect?(_generations)|?(_)PyGC_Collect*)"},
    {JITSCOPE_PURPOSE_COMPILES, NATIVE, .name = "@(?(_)PyAST_Compile*|_PyP@(arser|egen)_*|_PyOptimizer_*)"},
    {JITSCOPE_PURPOSE_STARTS, NATIVE, .name = "@(pymain_init|Py_Initialize*)"},
    {JITSCOPE_PURPOSE_CHORE, NATIVE, .name = "?(_)Py_Finalize*", .label = "shut-down"},
    {JITSCOPE_PURPOSE_CHORE, NATIVE,
     .name = "@(*_dealloc|_Py_Dealloc|?(_)Py@(Object|Mem)_@(Malloc|Free|GC_New*|GC_Del)|Py@(List|Tuple|"
             "Unicode)_New)",
     .label = "allocation"},
    {JITSCOPE_PURPOSE_RELAYS, NATIVE,
     .name = "@(*@([Vv]ectorcall|Call|_call)*|?(_)PyEval_*|_PyFrame_*|Py_?(X)@(INC|DEC)REF*|?(_)Py_TYPE|"
             "_Py_HandlePending|@(binary|ternary)_*op*|PyNumber_*|slot_*|gen_*|_TAIL_CALL_*|*StackRef*)"},
    {JITSCOPE_PURPOSE_OPERATION, NATIVE,
     .name = "@(builtin_[a-z]*|?(_)@(zlib|math|os|time|binascii|pickle|heapq|bisect|struct|random)_[a-z]*|"
             "list_@(sort|index|insert|remove|extend|append|pop|count|reverse)?(_impl)|"
             "dict_@(get|update|setdefault|pop)?(_impl)|set_@(add|update|union|intersection|difference)|"
             "@(unicode|bytes)_@(join|split|replace|find|count|?(l|r)strip|encode|lower|upper)?(_impl))",
     .spell = spell_method},
    {JITSCOPE_PURPOSE_OPERATION, NATIVE, .name = "?(_)sre_*", .label = "re"},
    {JITSCOPE_PURPOSE_OPERATION, NATIVE, .name = "@(split|PyUnicode_Split)", .label = "str.split"},
    {JITSCOPE_PURPOSE_OPERATION, NATIVE, .name = "?(_)PyUnicode_Join*", .label = "str.join"},
    {JITSCOPE_PURPOSE_OPERATION, NATIVE, .name = "@(Py@(Unicode|Object)_Format|do_string_format)",
     .label = "string formatting"},
    {JITSCOPE_PURPOSE_CHORE, NATIVE, .name = "@(?(_)Py?(Compact)Long_*|long_*)", .label = "int arithmetic"},
    {JITSCOPE_PURPOSE_CHORE, NATIVE, .name = "@(?(_)PyDict_*|_Py_dict_*|dict_*subscript|dict_ass_sub)",
     .label = "dict access"},
    {JITSCOPE_PURPOSE_CHORE, NATIVE, .name = "?(_)PyObject_*@(Attr|GetMethod)*", .label = "attribute access"},
    {JITSCOPE_PURPOSE_CHORE, JITSCOPE_CPYTHON_STANDARD "lib-dynload/*", .spell = spell_extension},
    {0},
};
