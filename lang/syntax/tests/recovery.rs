//! A broken file gives one diagnostic per mistake and keeps the rest of its tree.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use subsoil_syntax::ast::{Body, ExprKind};
use subsoil_syntax::{MAX_NESTING, Sources, json, parse};

/// Each diagnostic as `line: summary`, and the tree.
fn read(text: impl Into<Vec<u8>>) -> (Vec<String>, Body) {
    let file = Sources::default().add("main.tf", text);
    let parsed = parse(&file);
    let describe = |diagnostic: &subsoil_syntax::Diagnostic| {
        format!("{}: {}", file.line(diagnostic.span.unwrap().start), diagnostic.summary)
    };
    (parsed.diagnostics.iter().map(describe).collect(), parsed.tree)
}

#[test]
fn one_mistake_gives_one_diagnostic_and_keeps_later_blocks() {
    for (broken, expected) in [
        ("a = [\n    1,\n  b = 2", "4: Unclosed `[`"),
        ("a = max(1, [2\n  b = 2", "3: Unclosed `[`"),
        ("a = (1 + 2", "3: Unclosed `(`"),
        ("a = {\n    b = 1", "1: Unclosed block"),
        ("a = [1, 2)", "2: Expected `]`, found `)`"),
        ("a = [1, 2}", "2: Expected `]`, found `}`"),
        ("a = 1)", "2: This `)` closes nothing"),
        ("a = \"text", "2: Unclosed string"),
        ("a = \"${b\"", "2: Unclosed string"),
        ("a = 'text'", "2: Single quotes are not valid"),
        ("a = “text”", "2: Curly quote"),
        ("a =\n    1", "2: Expected a value, found the end of the line"),
        ("a = b\n    ? 1\n    : 2", "3: Expected a name, found `?`"),
        ("a = b ?\n    c :\n    d", "2: Expected a value, found the end of the line"),
        ("a = [1 2]", "2: Expected `,` or `]`, found a number"),
        ("a = var.", "2: Expected a name, found the end of the line"),
        ("a = <<E \n  x: y\n  E", "2: Spaces after the start of a heredoc"),
        ("a: 1", "2: Expected `=` or `{`, found `:`"),
        ("a = 1.2.3", "2: Invalid number"),
        ("a = \"\\d\"", "2: Invalid escape sequence"),
        ("a = \"%{ if b }\"", "2: Expected `%{ endif }`"),
        ("a = 1\n  a = 2", "3: `a` is set twice"),
        ("inner\n  {\n  }", "2: Expected `=` or `{`, found the end of the line"),
        ("\n<<<<<<< HEAD\n  a = 1\n=======\n  b = 2\n>>>>>>> x", "3: Unresolved merge conflict"),
    ] {
        let (found, body) = read(format!("locals {{\n  {broken}\n}}\n\noutput \"o\" {{\n}}\n"));
        assert_eq!(found, [expected], "{broken}");
        let kinds: Vec<_> = body.blocks.iter().map(|block| &*block.kind).collect();
        assert_eq!(kinds, ["locals", "output"], "{broken}");
    }
}

#[test]
fn independent_mistakes_are_all_reported() {
    let (found, body) = read("a = 1 +\nb = 2\nc = [1 2]\nd = (3\ne = 4\n");
    assert_eq!(found.len(), 3, "{found:?}");
    let broken = |name| body.value(name).unwrap().kind == ExprKind::Error;
    assert_eq!(["a", "b", "c", "e"].map(broken), [true, false, true, false]);
}

#[test]
fn other_encodings_are_named() {
    assert_eq!(read(b"\xff\xfea\0 \0=\0 \x001\0").0, ["1: This file is UTF-16"]);
    assert_eq!(read(b"# caf\xe9\na = \"caf\xe9\"\n").0, ["2: This text is not UTF-8"]);
}

#[test]
fn nesting_is_capped() {
    for (open, close) in [("[", "]"), ("-", ""), ("1 + ", ""), ("\"${", "}\""), ("a ? b : ", "")] {
        let nested =
            |depth| read(format!("a = {}1{}\n", open.repeat(depth), close.repeat(depth))).0;
        assert_eq!(nested(MAX_NESTING / 2), [""; 0], "{open}");
        assert_eq!(nested(100_000), ["1: Brackets and operators nest more than 1000 deep"]);
    }
}

#[test]
fn spans_inside_json_strings_are_exact() {
    let file = Sources::default().add("main.tf.json", r#""\u00e9${upper(\"x\")}\n${var.name}""#);
    let template = json::templates(&file, &json::parse(&file).tree, &mut Vec::new());
    let mut written = Vec::new();
    template.free_traversals(&mut |traversal, _, _| written.push(file.slice(traversal.span)));
    assert_eq!(written, ["var.name"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, ..Default::default() })]

    #[test]
    fn any_text_gives_a_tree(pieces in prop::collection::vec(prop::sample::select(&[
        "a", "for", " ", "\n", "\r", "=", "{", "}", "[", "]", "(", ")", "\"", "${", "%{", "~}", ",",
        "<<E\n", "E\n", "\\", "é", ":", "?", ".", "*", "1", "#", "/*", "if ", "\u{feff}",
    ][..]), 0..24)) {
        let file = Sources::default().add("any", pieces.concat());
        let all = [parse(&file).diagnostics, json::parse(&file).diagnostics].concat();
        for span in all.iter().map(|diagnostic| diagnostic.span.unwrap()) {
            prop_assert!(file.text().get(span.range()).is_some());
        }
    }
}
