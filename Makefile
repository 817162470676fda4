# The front door. CMake does the building.
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
MAKEFLAGS += --no-print-directory
BENCH ?= $(patsubst bench/%/run.py,%,$(wildcard bench/*/run.py))

# $(call build,FOLDER,FLAGS)
build = cmake -S . -B $(1) $(CMAKE_FLAGS) $(2) && cmake --build $(1) --parallel $(JOBS)
# ctest hides the output of a test that passed, even one that counts samples and needed its second try.
check = ctest --test-dir $(1) --parallel $(JOBS) --output-on-failure --no-tests=error && \
	sed -n '/^Second try/p' $(1)/Testing/Temporary/LastTest.log
SANITIZED = -DJITSCOPE_TESTS=ON -DCMAKE_BUILD_TYPE=Debug '-DCMAKE_C_FLAGS_DEBUG=-O1 -g1'
# clang, so that both compilers build everything, and for libFuzzer.
ASAN = -DCMAKE_C_COMPILER=clang-19 -DCMAKE_CXX_COMPILER=clang++-19 -DJITSCOPE_SANITIZE=address,undefined
AARCH64 = --toolchain cmake/aarch64.cmake -DJITSCOPE_TESTS=ON -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS=-O1

.PHONY: all deps demo test test-plain test-asan test-tsan test-aarch64 lint format bench clean
.NOTPARALLEL:

all:
	$(call build,build,)

deps:
	@tools/deps build

demo: deps all
	build/jitscope run -o build/demo.rec -- build/minijit

test: test-plain test-asan test-tsan

test-plain:
	@tools/deps build test
	$(call build,build,-DJITSCOPE_TESTS=ON -DJITSCOPE_WERROR=ON)
	$(call check,build)

test-asan:
	@tools/deps build test
	$(call build,build-asan,$(SANITIZED) $(ASAN))
	$(call check,build-asan)

test-tsan:
	@tools/deps build test
	$(call build,build-tsan,$(SANITIZED) -DJITSCOPE_SANITIZE=thread)
	$(call check,build-tsan)

test-aarch64:
	@tools/deps build test cross
	$(call build,build-aarch64,$(AARCH64) -UJITSCOPE_REQUIRE_ALL)
	$(call check,build-aarch64)

lint:
	@tools/deps build test lint
	$(call build,build,-DJITSCOPE_TESTS=ON -DJITSCOPE_WERROR=ON)
	tools/lint

format:
	git ls-files -z '*.c' '*.h' '*.cpp' | xargs -0 clang-format-14 -i

bench:
	@tools/deps build test lint bench
	$(call build,build,-DJITSCOPE_TESTS=ON)
	@for area in $(BENCH); do PYTHONPATH=bench python3 -B bench/$$area/run.py || exit; done

clean:
	rm -rf build build-asan build-tsan build-aarch64
