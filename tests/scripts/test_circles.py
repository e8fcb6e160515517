"""scripts/circles.py finds circles, by every kind of path, and nothing else."""

import unittest
from pathlib import Path
from tempfile import TemporaryDirectory

from circles import circles, imports

USES_A = "use crate::a::A; pub struct B(A);"


def count(lib: str, **files: str) -> int:
    with TemporaryDirectory() as folder:
        for name, text in (files | {"lib": lib}).items():
            Path(folder, f"{name}.rs").write_text(text)
        return len(list(circles(imports(Path(folder, "lib.rs")))))


class Circles(unittest.TestCase):
    def test_every_kind_of_path_closes_one(self) -> None:
        for a in [
            "use crate::b::B;",
            "use super::{b::{self, B as Other}};",
            "use crate::Renamed;",
            "use crate::b; fn f() { b::B::new() }",
            "use crate::b::*; fn f(_: B) {}",
            "use super::*; fn f(_: Renamed) {}",
            "fn f() { let c = '\"'; crate::b::B::new(\"\") }",
            "mod inner { fn f(_: super::super::b::B) {} }",
        ]:
            with self.subTest(a):
                lib = "mod a; mod b; pub use b::B as Renamed;"
                self.assertEqual(count(lib, a=f"{a} pub struct A;", b=USES_A), 1)

    def test_comments_strings_and_tests_do_not(self) -> None:
        for a in [
            "/// [`crate::b::B`]\n",
            'const S: &str = r#"" crate::b::B"#;',
            "#[cfg(test)] mod tests { use crate::b::B; }",
            "#[test] fn f() { crate::b::B::new(); }",
        ]:
            with self.subTest(a):
                self.assertEqual(count("mod a; mod b;", a=f"{a} pub struct A;", b=USES_A), 0)

    def test_a_parent_may_re_export_a_child_that_uses_it_but_not_use_it(self) -> None:
        lib, a = "mod a; pub use a::A; pub struct Own;", "pub struct A(crate::Own);"
        self.assertEqual(count(lib, a=a), 0)
        self.assertEqual(count(f"{lib} fn f(_: A) {{}}", a=a), 1)

    def test_a_circle_of_three(self) -> None:
        files = {"a": "pub struct A(crate::c::C);", "b": USES_A, "c": "pub struct C(crate::b::B);"}
        self.assertEqual(count("mod a; mod b; mod c;", **files), 1)
