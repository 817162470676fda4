"""Makes a C++ program from a seed. It prints checksums, and has no undefined behaviour.

A program has one kernel of each shape. A kernel makes trips from `i` to `end`, and on each calls tick() and runs
random statements on random variables, all of which end up in the checksum `h`. What the statements do depends on
the phase that `i` is in, so that optimised code stops fitting. programs/differential.h has what programs share.
"""
import itertools
import random

PHASE_TRIPS = 6000
PHASE = f"(i / {PHASE_TRIPS} % 4)"

# For each type: a value that is made from the number N, and the next value of its variable V.
TYPES = {
    "bool": ("(bool)(N & 4)", "V != (bool)(N & 2)"),
    "i8": ("(i8)N", "(i8)(V / 3 + (i8)N)"),
    "u16": ("(u16)N", "(u16)(V * 31u + N)"),
    "i32": ("(i32)N", "V / 2 + (i32)N / 4"),
    "u64": ("N", "V * 33 + N"),
    "u128": ("((u128)N << 61)", "V * 0x100000001b3 + N"),
    "float": ("(float)(N % 999)", "V * 0.7f + (float)(N % 999) / 7 + 1"),
    "double": ("(double)(N % 9999)", "V * 0.9 + (double)(N % 9999) / 3 + 1"),
    "quad": ("(quad)(N % 9999)", "V * 0.3L + (quad)(N % 9999) + 1"),
    "float4": ("(float4{1, 2, 3, 4} * (float)(N % 99))", "V.wxyz * 0.6f + (float)(N % 99 + 1)"),
    "short8": ("(short8{1, 2, 3, 4, 5, 6, 7, 8} * (u16)N)", "V * 5 + (V >> 3) + (u16)N"),
    "double4": ("(double4{1, 2, 3, 4} * (double)(N % 99))", "V.wxyz * 0.8 + (double)(N % 99 + 1)"),
    "int8": ("(int8{1, 2, 3, 4, 5, 6, 7, 8} * (unsigned)N)", "(V ^ V >> 7) + (unsigned)N"),
    "Pair": ("Pair{(double)(N % 99), 7}", "Pair{V.real / 3 + (V.whole & 63) + 1, (i32)N}"),
    "Record": ("Record{{N, 2, 3}, 4, 5}", "Record{{V.words[2], V.words[0] + N, V.words[1]}, V.real / 3 + 1, (i8)N}"),
    "Pun": ("Pun{.whole = N | 0x7ff0000000000000}", "Pun{.whole = (V.whole + N) | 0x7ff0000000000000}"),
}
# Once a frame has grown by alloca, clang itself misaligns these as arguments, and the native program crashes.
OVER_ALIGNED = {"double4", "int8", "Record"}


class Function:
    """Random statements for one function, which has `i` and `h`."""

    def __init__(self, chance, names):
        self.chance, self.names = chance, names
        self.kinds = list(TYPES)
        self.variables = {}

    def fresh(self, stem):
        return f"{stem}{next(self.names)}"

    def value(self, kind):
        return TYPES[kind][0].replace("N", f"(h + {self.chance.randrange(999)})")

    def declare(self, count):
        added = {self.fresh("v"): kind for kind in self.chance.sample(self.kinds, count)}
        self.variables.update(added)
        return "".join(f"{kind} {name} = {self.value(kind)};\n" for name, kind in added.items())

    def variable(self):
        return self.chance.choice(list(self.variables))

    def checksum(self):
        return "".join(f"h = mix(h, bits({name}));\n" for name in self.variables)

    def one_in(self, count):
        return f"(mix(h, i) >> {self.chance.randrange(40)}) % {count} == 0"

    def statements(self, count, depth=2):
        simple = [self.update] * 5 + [self.observe, self.pass_by_value, self.call_pointer, self.call_virtual,
                                      self.touch_thread_local]
        compound = [self.branch, self.in_phase, self.inner_loop, self.scoped_variable, self.catch, self.pun,
                    self.array_loop]
        return "".join(self.chance.choice(compound)(depth - 1) if depth and self.chance.random() < 0.3
                       else self.chance.choice(simple)() for _ in range(count))

    def trip(self, count=3):
        return f"tick();\nh = mix(h, i);\n{self.statements(count)}{self.in_phase(0)}"

    # Simple statements

    def update(self):
        name = self.variable()
        number = self.chance.choice(["h", "i", f"bits({self.variable()})"])
        value = TYPES[self.variables[name]][1].replace("V.wxyz", "__builtin_shufflevector(V, V, 3, 0, 1, 2)")
        return f"{name} = {value.replace('V', name).replace('N', number)};\n"

    def observe(self):
        return f"h = mix(h, bits({self.variable()}));\n"

    def pass_by_value(self):
        name = self.variable()
        return f"{name} = by_value({name});\n"

    def call_pointer(self):
        return f"h += transforms[{PHASE}](h);\n"

    def call_virtual(self):
        return f"h += shapes[{PHASE}]->measure(h, i);\n"

    def touch_thread_local(self):
        return "trace = trace * 3 + h;\n"

    # Statements that hold others

    def branch(self, depth):
        return (f"if ({self.one_in(self.chance.choice([2, 5, 3000]))}) {{\n{self.statements(1, depth)}}} "
                f"else {{\n{self.statements(1, depth)}}}\n")

    def in_phase(self, depth):
        return f"if ({PHASE} == {self.chance.randint(1, 2)}) {{\n{self.statements(2, depth)}}}\n"

    def inner_loop(self, depth):
        """Its one long run is where the outer loop cannot be the one to change tier."""
        turn = self.fresh("turn")
        turns = f"i == {self.chance.choice([0, 9, 2 * PHASE_TRIPS + 1])} ? 500 : h % 3"
        body = self.statements(2, 0 if depth == 0 else depth - 1)
        return f"for (u64 {turn} = {turns}; {turn} > 0; {turn}--) {{\ntick();\nh += {turn};\n{body}}}\n"

    def scoped_variable(self, depth):
        outer = dict(self.variables)
        declaration = self.declare(1)
        name = list(self.variables)[-1]
        body = self.inner_loop(depth) if self.chance.random() < 0.5 else self.statements(2, depth)
        self.variables = outer
        return f"{{\n{declaration}escape(&{name});\n{body}escape(&{name});\n}}\n"

    def catch(self, depth):
        return (f"try {{\nGuard guard{{h}};\n{self.statements(1, depth)}throw_if({self.one_in(200)}, h);\n"
                f"{self.update()}}} catch (const Failure &failure) {{\nh += failure.value;\n"
                f"{self.statements(1, depth)}}}\n")

    def pun(self, depth):
        cell, kind = self.fresh("cell"), self.fresh("kind")
        return (f"{{\nPun {cell};\nu64 {kind} = h % 3;\n"
                f"if ({kind} == 0) {cell}.real = i / 7.0; else if ({kind} == 1) {cell}.whole = h;\n"
                f"else {cell}.pointer = text + h % sizeof text;\n{self.inner_loop(depth)}"
                f"h += {kind} == 2 ? *{cell}.pointer : {cell}.whole;\n}}\n")

    def array_loop(self, _):
        """The optimised tier vectorises it, and may not reorder the sum."""
        kind = self.chance.choice(["float", "double", "u16", "u64"])
        return (f"if ({self.one_in(8)}) {{\n{kind} items[40], sum = 0;\nunsigned count = h % 40;\n"
                f"for (unsigned k = 0; k < count; k++) items[k] = ({kind})(k * (unsigned)h % 512) / 3;\n"
                "for (unsigned k = 0; k < count; k++) sum += items[k] * 3;\nh += bits(sum);\n}\n")


class Kernel(Function):
    """Each shape gives a body, and may add to what comes before the function or surrounds a call of it."""

    def __init__(self, chance, names, shape):
        super().__init__(chance, names)
        self.name = shape.__name__
        self.inlining = chance.choice(["", "NOINLINE "])
        if shape is Kernel.variable_frame:
            self.kinds = [kind for kind in TYPES if kind not in OVER_ALIGNED]
        self.result = chance.choice(self.kinds)
        self.variables = {self.fresh("p"): kind for kind in chance.choices(self.kinds, k=chance.randint(1, 4))}
        self.parameters = [f"{kind} {name}" for name, kind in self.variables.items()]
        self.arguments = [self.value(kind) for kind in self.variables.values()]
        self.before, self.call_site = "", "CALL"
        self.body = shape(self)

    def locals(self):
        return self.declare(self.chance.randint(3, 9))

    def loop(self, first="", last=""):
        return f"for (; i < end; i++) {{\n{first}{self.trip()}{last}}}\n"

    def nested_loops(self):
        return self.locals() + self.loop(self.scoped_variable(1), self.call_pointer() + self.call_virtual())

    def irreducible_loops(self):
        count = self.chance.randint(3, 5)
        body = self.locals() + f"if (h & 1) goto block1;\nif (h & 2) goto block{count - 1};\n"
        for block in range(count):
            body += (f"block{block}: if (i++ >= end) goto done;\n{{\n{self.trip(1)}}}\n"
                     f"if ({self.one_in(3)}) goto block{self.chance.randrange(count)};\n")
        return body + "goto block0;\ndone:;\n"

    def throws_from_loop(self):
        self.call_site = "try { CALL } catch (const Failure &failure) { h += failure.value; }"
        return (self.locals() + "Guard outer{h};\n" +
                self.loop("Guard inner{h};\n" + self.catch(1),
                          "outer.value += h;\nthrow_if(i + 1 == end && (i % 64 == 63 || i % 100 == 99), h);\n"))

    # Interpreters. Each phase has bytecode of its own, which uses handlers that the last did not.

    def interpreter(self, tables, dispatch, label):
        code = ", ".join(str(self.chance.randint(0, 2 + phase)) for phase in range(4) for _ in range(8))
        fetch = f"if (i++ >= end) goto done;\ntick();\n{dispatch.replace('PLACE', f'{PHASE} * 8 + i % 8')}\n"
        body = self.locals() + f"static const unsigned char code[] = {{{code}}};\n{tables}"
        handlers = [f"{label}{opcode}: {{\nh = mix(h, i);\n{self.statements(1, 1)}}}\n" for opcode in range(6)]
        if label == "case ":
            return body + f"for (;;) {{\n{fetch}{{\n{'break; '.join(handlers)}}}\n}}\ndone:;\n"
        return body + fetch + fetch.join(handlers) + fetch + "done:;\n"

    def labels(self, suffix=""):
        return ", ".join(f"(char *)&&op{opcode}{suffix}" for opcode in range(6))

    def switch_interpreter(self):
        return self.interpreter("", "switch (code[PLACE])", "case ")

    def label_table(self):
        return self.interpreter(f"static void *const labels[] = {{{self.labels()}}};\n",
                                "goto *labels[code[PLACE]];", "op")

    def labels_in_bytecode(self):
        """The first call stores labels that later calls, in other tiers, jump to."""
        tables = (f"static thread_local void *threaded[32];\nif (!threaded[0]) {{\n"
                  f"void *labels[] = {{{self.labels()}}};\n"
                  "for (int k = 0; k < 32; k++) threaded[k] = labels[code[k]];\n}\n")
        return self.interpreter(tables, "goto *threaded[PLACE];", "op")

    def label_offsets(self):
        return self.interpreter(f"static const long offsets[] = {{{self.labels(' - (char *)&&op0')}}};\n",
                                "goto *((char *)&&op0 + offsets[code[PLACE]]);", "op")

    # Frames that are hard to leave

    def variadic(self):
        kinds = self.chance.choices(["i32", "u64", "double", "double", "quad", "Pair", "float4", "Record"], k=12)
        self.parameters += ["int last", "..."]
        self.arguments += ["0"] + [self.value(kind) for kind in kinds]
        cases = "".join(f"case {place}: h += bits(va_arg(list, {kind})); break;\n" for place, kind in enumerate(kinds))
        read = f"switch (place++) {{\n{cases}default: va_end(list); va_start(list, last); place = 0;\n}}\n"
        return (self.locals() + "va_list list;\nva_start(list, last);\nint place = 0;\n" + self.loop(read) +
                "va_end(list);\n")

    def setjmp_in_loop(self):
        jump = (f"if (!setjmp(place)) jump_if({self.one_in(9)}, place);\nelse trace++;\n")
        return self.locals() + "jmp_buf place;\n" + self.loop(last=jump)

    def setjmp_before_loop(self):
        """A jump comes back to a frame that the loop has left. Only what is volatile may change in between."""
        parameters, self.variables = self.checksum(), {}
        start = ("volatile u64 saved_i = i, saved_h = h;\njmp_buf place;\nsetjmp(place);\n"
                 f"{{\nu64 i = saved_i, h = saved_h;\n{parameters}{self.locals()}")
        again = f"if ({self.one_in(5000)}) {{\nif (setjmp(place)) goto restart;\n}}\n"
        jump = f"saved_i = i + 1;\nsaved_h = h;\njump_if({self.one_in(2500)}, place);\n"
        loop = self.loop(last=(again if self.chance.random() < 0.5 else "") + jump)
        body = start.replace("setjmp(place);\n", "setjmp(place);\nrestart:\n") + loop + self.checksum()
        self.variables = {}
        return body + "saved_h = h;\n}\nh = saved_h;\n"

    def longjmp_from_loop(self):
        self.parameters.append("jmp_buf place")
        self.arguments.append("place")
        self.call_site = "jmp_buf place;\nif (!setjmp(place)) { CALL }"
        return self.locals() + self.loop(last="trace += h;\njump_if(i + 1 == end && i % 4 == 3, place);\n")

    def variable_frame(self):
        outer = self.chance.choice(["u64 cells[size];", "u64 *cells = (u64 *)alloca(size * 8);"])
        start = f"u64 size = h % 9 + 1;\n{outer}\nfor (u64 k = 0; k < size; k++) cells[k] = k;\n"
        inner = self.chance.choice([
            "u64 row[h % 5 + 1];\nrow[0] = h;\nescape(row);\n",
            "u64 *row = cells;\nif (i % 512 == 0) { row = (u64 *)alloca(h % 64 + 8); *row = h; kept = row; }\n"])
        return (self.locals() + start + "u64 *kept = cells;\n" +
                self.loop(inner, "h += row[0] + *kept + cells[h % size];\ncells[i % size] = h;\n"))

    def tail_calls(self):
        """The chain would overflow the stack if each link left a frame of its own behind."""
        signature = "(u64 i, u64 end, u64 h, double real, float4 lanes)"
        self.before = "".join(f"static u64 link{link}{signature};\n" for link in range(3))
        self.before += f"static u64 (*links[]){signature} = {{link0, link1, link2, link1}};\n"
        for link in range(3):
            function = Function(self.chance, self.names)
            function.variables = {"real": "double", "lanes": "float4"}
            target = self.chance.choice([f"links[{PHASE}]", f"link{(link + 1) % 3}"])
            self.before += (f"static u64 link{link}{signature} {{\nif (i >= end) return h + bits(real) + bits(lanes);\n"
                            f"{{\nvolatile char ballast[1024];\nballast[h % 1024] = 0;\n}}\n"
                            f"{function.trip(1)}{function.inner_loop(0)}"
                            f"[[clang::musttail]] return {target}(i + 1, end, h, real, lanes);\n}}\n")
        return "h = link0(i, end, h, 1, float4{1, 2, 3, 4});\n"

    def deep_recursion(self):
        function = Function(self.chance, self.names)
        self.before = (f"static u64 descend(u64 i, u64 end, u64 h) {{\nif (i >= end) return h;\n{function.declare(3)}"
                       f"Guard guard{{h}};\n{function.trip(1)}h += descend(i + 1, end, h);\n"
                       f"{function.statements(1)}{function.checksum()}return h;\n}}\n")
        return "for (; i < end; i += 4000) h = descend(i, i + 4000 < end ? i + 4000 : end, h);\n"

    def calls(self):
        """Long calls can change tier only at a loop, and short ones only between calls."""
        call = f"h = mix(h, bits({self.name}({', '.join(['i', 'i + trips', 'h'] + self.arguments)})));"
        long_call = f"{{\nu64 i = 0, trips = {3 * PHASE_TRIPS};\nSITE\n}}\n"
        short_calls = f"for (u64 i = {PHASE_TRIPS - 1000}, trips = 5; i < {PHASE_TRIPS + 2000}; i += 5) {{\nSITE\n}}\n"
        plan = self.chance.choice([[long_call], [long_call, short_calls], [short_calls, long_call]])
        return "".join(plan).replace("SITE", self.call_site.replace("CALL", call))

    def source(self):
        parameters = ", ".join(["u64 i", "u64 end", "u64 h"] + self.parameters)
        return (f"{self.before}{self.inlining}static {self.result} {self.name}({parameters}) "
                f"{{\n{self.body}{self.checksum()}trace += h;\nreturn {self.value(self.result)};\n}}\n\n"
                f"static u64 call_{self.name}(u64 h) {{\n{self.calls()}return h;\n}}\n\n")


SHAPES = [Kernel.nested_loops, Kernel.irreducible_loops, Kernel.throws_from_loop, Kernel.switch_interpreter,
          Kernel.label_table, Kernel.labels_in_bytecode, Kernel.label_offsets, Kernel.variadic, Kernel.setjmp_in_loop,
          Kernel.setjmp_before_loop, Kernel.longjmp_from_loop, Kernel.variable_frame, Kernel.tail_calls,
          Kernel.deep_recursion]


def generate(seed):
    chance, names = random.Random(seed), itertools.count()
    kernels = [Kernel(chance, names, shape) for shape in chance.sample(SHAPES, len(SHAPES))]
    threaded = chance.sample(kernels, 3)
    runs = "".join(f'print_checksum("{kernel.name}", call_{kernel.name}, {3 if kernel in threaded else 1});\n'
                   for kernel in kernels)
    return ('#include "differential.h"\n\n' + "".join(kernel.source() for kernel in kernels) +
            f"void run(void (*host_tick)()) {{\ntick = host_tick;\n{runs}}}\n")
