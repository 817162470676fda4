"""The .deb, unpacked where an ordinary user can run it. Tests do not install it on the machine."""
import harness
from installation import ReleaseTest


class DebianTest(ReleaseTest):
    def test_the_main_job_from_the_package(self):
        self.call("cpack", "--config", harness.BUILD / "CPackConfig.cmake", "-B", self.dir, timeout=240)
        package, = self.dir.glob("jitscope_*.deb")
        needs = self.call("dpkg-deb", "--field", package, "Depends").stdout
        self.assertIn("libdw1", needs)
        self.assertNotIn("llvm", needs)
        addition, = self.dir.glob("jitscope-llvm_*.deb")
        self.assertRegex(self.call("dpkg-deb", "--field", addition, "Depends").stdout, r"jitscope \(=.*libllvm")

        self.call("dpkg-deb", "--extract", package, "root")
        self.check_main_job(self.dir / "root/usr/bin/jitscope", self.as_ordinary_user)


if __name__ == "__main__":
    harness.main()
