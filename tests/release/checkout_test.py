"""Starting from a git URL, as an ordinary user with nothing but the system's programs."""
import shutil
from pathlib import Path

import harness
from installation import OUTSIDE, ReleaseTest


class CheckoutTest(ReleaseTest):
    def setUp(self):
        """Publishes the files that git would, as they are now."""
        super().setUp()
        listed = self.call("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=harness.ROOT)
        names = [name for name in listed.stdout.split("\0") if name and (harness.ROOT / name).exists()]
        self.call("tar", "-cf", self.dir / "files.tar", "--null", "-T-", input="\0".join(names), cwd=harness.ROOT)
        self.as_ordinary_user("sh", "-ec", "git init -q -b main origin; cd origin; tar -xf ../files.tar; git add -A; "
                              "git -c user.name=test -c user.email=test@localhost commit -qm test")
        self.url = f"file://{self.dir}/origin"

    def test_make_demo(self):
        self.as_ordinary_user("git", "clone", "-q", self.url, "jitscope")
        # Unoptimised, since that builds in a third of the time.
        result = self.as_ordinary_user("make", "-C", "jitscope", "demo", "CMAKE_FLAGS=-DCMAKE_BUILD_TYPE=None",
                                       timeout=280)
        self.assertRegex(result.stderr, r"jit +fib_left")
        self.assertRegex(result.stderr, r"jit +fib_right")

    def test_fetch_content_of_libjitscope_needs_no_other_library(self):
        shutil.copytree(OUTSIDE, self.dir / "outside")
        (self.dir / "nothing").mkdir()
        hidden = [f"-DCMAKE_FIND_ROOT_PATH={self.dir}/nothing", "-DCMAKE_FIND_ROOT_PATH_MODE_LIBRARY=ONLY",
                  "-DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY", "-DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON"]
        configured = self.as_ordinary_user("cmake", "-Soutside", "-Bbuild", f"-DJITSCOPE_URL={self.url}", *hidden)
        self.assertIn("out: libjitscope-object", configured.stdout)
        self.as_ordinary_user("cmake", "--build", "build", "--parallel", 2)
        for kind in "", "-static":
            path = Path(self.as_ordinary_user(f"build/report{kind}").stdout)
            self.assertIn("outside", path.read_text())
            path.unlink()


if __name__ == "__main__":
    harness.main()
