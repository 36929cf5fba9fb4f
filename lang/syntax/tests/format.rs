//! The formatter gives the peers' bytes and never changes what a file means.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use subsoil_syntax::ast::Body;
use subsoil_syntax::{Sources, format, parse};

/// The formatted text and the tree that it came from, unless the text does not parse.
fn formatted(text: &[u8]) -> Option<(Vec<u8>, Body)> {
    let file = Sources::default().add("main.tf", text);
    let parsed = parse(&file);
    parsed.diagnostics.is_empty().then(|| (format::format(&file, &parsed.tree), parsed.tree))
}

/// The inputs are model-written. The outputs were recorded from both peers' `fmt -`.
#[test]
fn agrees_with_the_peers() {
    for line in include_str!("../../../fixtures/fmt.jsonl").lines() {
        let case: serde_json::Value = serde_json::from_str(line).unwrap();
        let output = formatted(case["input"].as_str().unwrap().as_bytes()).map(|(bytes, _)| {
            let text = String::from_utf8(bytes).unwrap();
            if text.ends_with('\n') { text } else { text + "\n" }
        });
        assert_eq!(output.as_deref(), case["output"].as_str(), "{}", case["id"]);
    }
}

#[test]
fn keeps_what_the_peers_destroy() {
    for (input, expected) in [
        (&b"a \"b$c\" \"%d\" \"\\u0041$${e}\" {}\n"[..], &b"a \"b$c\" \"%d\" \"A$${e}\" {}\n"[..]),
        (b"a = \"${(b)\n+ (c)}\"\n", b"a = ((b)\n+ (c))\n"),
        (b"a = \"${b # why\n+ c}\"\n", b"a = (b # why\n+ c)\n"),
        (b"x { a = \"${<<E\nb\nE\n}\" }\n", b"x { a = \"${<<E\nb\nE\n}\" }\n"),
        (b"a=1 # caf\xe9\n", b"a = 1 # caf\xe9\n"),
    ] {
        let (output, _) = formatted(input).unwrap();
        assert_eq!(output.escape_ascii().to_string(), expected.escape_ascii().to_string());
    }
}

/// A `~` stands for optional blanks, and a `^` for a place where a line may also break.
fn expression() -> impl Strategy<Value = String> {
    let leaves = ["a", "1", "1.5", "\"s $${t}\"", "null", "a-b", "a~.~0~.~b", "<<E\n x\nE\n"];
    let forms = [
        "(^@^)",
        "(^@^-^@^)",
        "(^(@)^*^-~@^)",
        "(@^?^@^:^@)",
        "!~@",
        "[^@^,^@^]",
        "{^k~=~(@)\n\"long\"~:~(@)^}",
        "f~(^@^,^[@]^...^)",
        "a~[^*^]~.~b~[^@^]",
        "[^for v in ^(@)^:^@ ^if ^@^]",
        "\"${^@^}\"",
        "\"${^(@)^+^(@)^}\"",
        "\" x ${^@^}%{^if ^@^} y %{^endif^}\"",
    ];
    prop::sample::select(leaves.to_vec()).prop_map(String::from).prop_recursive(
        4,
        24,
        3,
        move |inner| {
            (prop::sample::select(forms.to_vec()), prop::collection::vec(inner, 3)).prop_map(
                |(form, parts)| {
                    parts.iter().fold(form.to_owned(), |text, part| text.replacen('@', part, 1))
                },
            )
        },
    )
}

fn file() -> impl Strategy<Value = String> {
    let gaps = prop::collection::vec(0..8usize, 64);
    (expression(), expression(), gaps).prop_map(|(first, second, gaps)| {
        let mut gaps = gaps.into_iter().cycle();
        let blanks = [" ", " ", "  ", "\t", " /* c */ ", "\n", " # c\n", "\r\n\n"];
        let mut fill = |character| match (character, gaps.next().unwrap()) {
            ('~', gap) => ["", " ", "\t"][gap % 3].to_owned(),
            ('^', gap) => blanks[gap].to_owned(),
            _ => character.to_string(),
        };
        let form = format!("a~=~{first}\nblock b~\"c$\"~{{\n~long~=~{second}\n~}}\n");
        form.chars().map(&mut fill).collect()
    })
}

/// The tree without positions, and without the wrapping around whole values.
fn meaning(body: &Body) -> String {
    let attributes =
        body.attributes.iter().map(|each| format!("{} {:?}", each.name, each.value.unwrapped()));
    let blocks =
        body.blocks.iter().map(|each| format!("{:?} {}", each.labels, meaning(&each.body)));
    let text = String::from_iter(attributes.chain(blocks));
    let mut pieces = text.split("Span {");
    let first = pieces.next().unwrap().to_owned();
    pieces.fold(first, |text, piece| text + piece.split_once('}').unwrap().1)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 500,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn formatting_keeps_meaning_and_comments(text in file()) {
        let Some((output, before)) = formatted(text.as_bytes()) else {
            return Err(TestCaseError::reject("does not parse"));
        };
        let output = String::from_utf8(output).unwrap();
        let (_, after) = formatted(output.as_bytes()).expect(&output);
        prop_assert_eq!(meaning(&before), meaning(&after));
        for comment in ["# c", "/* c */"] {
            prop_assert_eq!(text.matches(comment).count(), output.matches(comment).count());
        }
        let again = format::layout(&Sources::default().add("main.tf", output.as_str()));
        prop_assert_eq!(String::from_utf8(again).unwrap(), output);
    }
}
