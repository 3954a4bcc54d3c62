"""Random graphs of primitive operations, rich in the shapes that rewrites look for."""

from smtsem.core.locations import Location
from smtsem.core.ops import ones

WIDTHS = (1, 8, 32, 32, 32, 64)
BINARY = (
    "and", "or", "xor", "add", "sub", "and", "or", "xor", "add", "sub",
    "mul", "mulhi", "umin", "umax", "smin", "smax",
)  # fmt: skip


class RandomTerms:
    """Builds in `graph`. It keeps to few nodes, so that operands often meet again."""

    def __init__(self, graph, random):
        self.graph, self.random = graph, random
        self.pool = {
            width: [graph.input(Location(f"{name}{width}", width, name != "s")) for name in "vws"]
            for width in dict.fromkeys(WIDTHS)
        }

    def constant(self, width):
        count = self.random.randrange(width + 1)
        values = [0, 1, -1, count, 1 << count, ones(count), ~ones(count), ones(count) << 8]
        return self.graph.const(
            self.random.choice([*values, self.random.getrandbits(width)]), width
        )

    def pattern(self):
        """A lane number for each lane."""
        wave, step = self.graph.wave, self.random.randrange(64)
        pick = self.random.choice([int.__xor__, int.__add__, int.__and__, lambda _, step: step])
        return self.graph.table([pick(lane, step) % wave for lane in range(wave)], 32)

    def operand(self, width, uniform=False):
        if self.random.random() < 0.2:
            if uniform or self.random.random() < 0.7:
                return self.constant(width)
            return self.graph.resize(self.pattern(), width)
        nodes = [node for node in self.pool[width] if not (uniform and node.varying)]
        return self.random.choice(nodes[-4:] if self.random.random() < 0.7 else nodes)

    def grow(self):
        graph, random, width = self.graph, self.random, self.random.choice(WIDTHS)
        a, b, flag = self.operand(width), self.operand(width), self.operand(1)
        other, word = self.operand(random.choice(WIDTHS)), self.operand(32)
        low, mask_width = random.randrange(width), random.choice([32, graph.wave])
        makers = [
            *[lambda: graph.make(random.choice(BINARY), a, b)] * 8,
            lambda: graph.make(random.choice(BINARY), a, self.constant(width)),
            lambda: graph.not_(a),
            lambda: graph.make(random.choice(["shl", "lshr", "ashr"]), a, graph.const(low, width)),
            lambda: graph.make(random.choice(["shl", "lshr", "ashr", "udiv", "urem"]), a, b),
            lambda: graph.make(random.choice(["sdiv", "srem"]), a, b),
            lambda: graph.make(random.choice(["popcount", "clz", "ctz", "reverse"]), a),
            *[lambda: graph.compare(random.choice(["eq", "ult", "slt"]), a, b)] * 2,
            *[lambda: graph.select(flag, a, b)] * 3,
            lambda: graph.select(flag, graph.make("when", flag, a), b),
            lambda: graph.select(graph.compare(random.choice(["ult", "slt"]), a, b), a, b),
            lambda: graph.resize(other, width, signed=random.random() < 0.5),
            lambda: graph.resize(graph.extract(a, low, width - low), width, random.random() < 0.5),
            lambda: graph.insert(a, low, graph.extract(b, low, random.randint(1, width - low))),
            lambda: graph.concat(self.operand(32), self.operand(32)),
            lambda: graph.concat(self.operand(32, True), self.operand(32, True)),
            lambda: graph.extract(self.operand(64), random.choice([0, 32]), 32),
            lambda: graph.gather(a, self.pattern()),
            lambda: graph.gather(a, self.operand(32)),
            lambda: graph.ballot(flag),
            lambda: graph.lanebit(self.operand(mask_width, uniform=True)),
            lambda: graph.make(random.choice(BINARY), *[self.operand(width, True) for _ in "ab"]),
            lambda: graph.gather(graph.lane, self.operand(32)),
            lambda: graph.eq(*[graph.make("add", a, self.constant(width)) for _ in "ab"]),
            lambda: graph.concat(graph.make("ashr", word, graph.const(31, 32)), word),
            self.with_carry,
            self.chosen_by_order,
            self.skipped_write,
            self.writes_under_parts,
        ]
        node = random.choice(makers)()
        self.pool[node.width].append(node)
        return node

    def skipped_write(self):
        """A masked write that is jumped over when the mask is empty, and a read under that mask."""
        graph, width = self.graph, self.random.choice([1, 32])
        old, new = self.operand(width), self.operand(width)
        halves = [self.operand(32, uniform=True) for _ in range(graph.wave // 32)]
        mask = graph.concat(*halves)
        on, empty = graph.lanebit(mask), graph.is_zero(mask)
        if width == 1 and self.random.random() < 0.5:
            return graph.select(empty, graph.ballot(old), graph.ballot(graph.or_(old, on)))
        joined = graph.select(empty, self.random.choice([old, new]), graph.select(on, new, old))
        return graph.select(on, graph.make("when", on, joined), joined)

    def writes_under_parts(self):
        """Writes to one register under a mask and its parts, some of what it already holds."""
        graph, random = self.graph, self.random
        whole, test, other = (self.operand(1) for _ in range(3))
        parts = [graph.and_(whole, each) for each in (test, graph.not_(test), other)]
        register = self.operand(32)
        for mask in random.choices([whole, whole, *parts, graph.not_(test)], k=3):
            kept, new = graph.make("when", random.choice([mask, whole]), register), self.operand(32)
            arms = random.sample([kept, new], 2)
            value = random.choice([new, new, kept, graph.select(other, *arms)])
            register = graph.select(mask, value, register)
        return register

    def chosen_by_order(self):
        """A choice between what was compared: whole or half of it, and perhaps under a mask."""
        graph, random = self.graph, self.random
        wholes = [self.operand(width) for width in [random.choice([32, 64])] * 2]
        less = graph.compare(random.choice(["ult", "slt"]), *wholes)
        arms = [graph.extract(x, random.randrange(0, x.width, 32), 32) for x in wholes]
        random.shuffle(arms)
        return graph.select(graph.and_(less, random.choice([less, self.operand(1)])), *arms)

    def with_carry(self):
        """A 64-bit sum or difference, a word at a time."""
        graph, name = self.graph, self.random.choice(["add", "sub"])
        a, b, c, d = (self.operand(32) for _ in range(4))
        low = graph.make(name, a, b)
        carry = graph.compare("ult", *((low, a) if name == "add" else (a, b)))
        return graph.concat(graph.make(name, graph.make(name, c, d), graph.resize(carry, 32)), low)
