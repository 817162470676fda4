"""Whatever is edited, `jitscope diff` is never sure of a wrong pair."""
import os
import random

import edited_programs
import harness
import recordings

FILES = 150
SEEDS = range(int(os.environ.get("JITSCOPE_EDIT_SEEDS", 2)))


class RandomEdits(recordings.TestCase):
    def compare(self, seed, evidence, choose_edits, folder="/old"):
        """Asserts that no row is wrong, and returns the share of the true pairs that were found."""
        generator = random.Random(seed)
        olds = [edited_programs.Source(generator, f"file{i}", ["js", "python", "java"][i % 3]) for i in range(FILES)]
        news = [source.edited(generator, choose_edits(generator)) for source in olds]
        old, in_old = edited_programs.record(generator, olds, "/old", evidence)
        new, in_new = edited_programs.record(generator, news, folder, evidence)
        self.use(old, "old.rec")
        self.use(new, "new.rec")
        both = {number + 100 for number in in_old & in_new}
        rows = [row for row in self.json("diff", "old.rec", "new.rec")["rows"] if not row["unsure"]]
        for row in rows:
            counts = {row["old_self"], row["self"]}
            if counts & both if 0 in counts else len(counts) > 1:
                index = int(row["file"].rpartition("file")[2])
                texts = "\n".join(sources[index].lay_out("")[0].decode() for sources in (olds, news))
                self.fail(f"seed {seed}: {row}\n{texts}")
        return sum(row["old_self"] == row["self"] for row in rows) / len(both)

    def test_one_edit_of_any_kind(self):
        for seed in SEEDS:
            for folder in "/old", "/moved/on":
                found = self.compare(seed, "outline", lambda it: [it.choice(edited_programs.EDITS)], folder)
                self.assertGreater(found, 0.9)

    def test_many_edits(self):
        # A function that is put where another was taken out is that one rewritten, for all that the text shows.
        def choose(generator):
            unused = generator.choice([{"insert"}, {"remove", "rewrite"}])
            return generator.choices([kind for kind in edited_programs.EDITS if kind not in unused], k=4)

        for seed in SEEDS:
            self.assertGreater(self.compare(seed, "outline", choose), 0.75)

    def test_without_outlines(self):
        for seed in SEEDS:
            for evidence in "checksum", "none":
                kinds = ["comment", "grow", "shrink", "rewrite", "insert", "remove", "named"]
                kinds += ["swap"] * (evidence == "checksum")
                self.assertGreater(self.compare(seed, evidence, lambda it: [it.choice(kinds)]), 0.5)


harness.main()
