"""Programs without libc count, and send their profiles themselves."""
import re

import harness
import profiles
from profiles import ARCHIVE, CALL_TARGETS, SOURCES

FREESTANDING = ["-O1", "-ffreestanding", "-fno-stack-protector", "-I", harness.ROOT / "include"]


class Freestanding(profiles.TestCase):
    def run_without_libc(self, source, release, flag, linker="bfd"):
        """The link has nothing but the program and the archive, so it fails if the runtime needs anything else."""
        self.call(f"clang-{release}", *FREESTANDING, flag, "-c", SOURCES / source, "-o", "code.o")
        self.call(f"ld.{linker}", "-static", "code.o", ARCHIVE, "-o", "image")
        (self.dir / "sent.profraw").write_bytes(self.call("./image", text=False).stdout)
        return self.read("sent.profraw", release=release)

    def test_sections_and_records_through_a_callback(self):
        profile = self.run_without_libc("firmware.c", 19, "-fprofile-instr-generate")
        self.assertEqual((profile["tick"].counters, profile["abc"].counters), ([5], [3, 4]))

    def test_buffers_hold_counters_and_values(self):
        for release, linker in (14, "bfd"), (19, "gold"), (22, "lld-19"):
            with self.subTest(release=release, linker=linker):
                profile = self.run_without_libc("kernel.c", release, "-fprofile-generate", linker)
                self.assertEqual([profile[name].counters for name in ("seldom", "before_reset")], [[4], [0]])
                self.assertEqual(profile["dispatch"].sites[CALL_TARGETS], [{"often": 12, "seldom": 4}])
                [overflowing] = profile["scatter"].sites[CALL_TARGETS]
                self.assertEqual((overflowing["often"], overflowing.total()), (2, 2 * 301))

    def test_the_runtime_touches_no_vector_register(self):
        self.run_without_libc("kernel.c", 22, "-fprofile-generate")
        listing = self.call("objdump", "-d", "image").stdout
        functions = re.findall(r"<((?:jitscope|__llvm_profile)_\w+)>:\n(.*?)\n\n", listing, re.S)
        self.assertGreater(len(functions), 10)
        self.assertEqual([name for name, code in functions if "%xmm" in code], [])


if __name__ == "__main__":
    harness.main()
