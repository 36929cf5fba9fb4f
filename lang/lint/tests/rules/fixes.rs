//! No fix changes what a module means, or makes a valid one invalid.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use subsoil_analysis::{
    CheckOptions, Checker, Instance, Options, Packages, RemoteCall, Tree, Workspace,
};
use subsoil_config::schema::NoSchemas;
use subsoil_syntax::Diagnostic;

use crate::Project;

const EXPRESSION_RULES: &[&str] = &[
    "terraform_deprecated_index",
    "terraform_deprecated_interpolation",
    "terraform_deprecated_lookup",
    "terraform_empty_list_equality",
];

#[test]
fn expressions_keep_their_grouping_and_their_comments() {
    for (before, after) in [
        (r#""${n + 1}" * 2"#, "(n + 1) * 2"),
        (r#""${"${n + 1}"}" * 2"#, "(n + 1) * 2"),
        (r#""${n * 2}" + "${n - 1}""#, "n * 2 + (n - 1)"),
        (r#""${n}"-1"#, "n - 1"),
        ("\"${a\n  ? 1\n  : 2}\"", "(a\n    ? 1\n  : 2)"),
        ("a.*.b[0]", "(a[*].b)[0]"),
        ("a.*.b.0", "a[*].b[0]"),
        ("a[*].b.*.c[0]", "a[*].b.*.c[0]"),
        (r#"lookup("${a ? b : c}", k)"#, "(a ? b : c)[k]"),
        (r#"lookup(aws_vpc.main, "id")"#, r#"(aws_vpc.main)["id"]"#),
        ("lookup(m, /* why */ k)", "lookup(m, /* why */ k)"),
        ("lookup(m, f(/* why */ k))", "m[f(/* why */ k)]"),
        ("var.maybe == []", "var.maybe == []"),
    ] {
        let module = |value| {
            format!("variable \"maybe\" {{ default = null }}\nlocals {{\n  x = {value}\n}}\n")
        };
        assert_eq!(Project::new(&module(before)).fixed(EXPRESSION_RULES).main(), module(after));
    }
}

#[test]
fn a_declaration_that_others_rely_on_stays() {
    for others in [
        "# example/main.tf\nmodule \"m\" {\n  source = \"../\"\n  a = 1\n}\n",
        "# terraform.tfvars\na = 1\n",
        "# envs/prod.tfvars\na = 1\n",
        "# tests/a.tftest.hcl\nrun \"r\" {\n  assert {\n    condition = var.a\n  }\n}\n",
        "# override.tf\nvariable \"a\" {}\n",
    ] {
        let project = Project::new(&format!("variable \"a\" {{}}\nvariable \"b\" {{}}\n{others}"));
        assert_eq!(
            project.fixed(&["terraform_unused_declarations"]).main(),
            "variable \"a\" {}\n",
            "{others}"
        );
    }
}

#[test]
fn removal_follows_a_chain_and_keeps_line_endings() {
    let project =
        Project::new("variable \"a\" {}\r\nlocals {\r\n  b = var.a\r\n  c = local.b\r\n}\r\n");
    assert_eq!(project.fixed(&["terraform_unused_declarations"]).main(), "locals {\r\n}\r\n");
}

#[test]
fn redundant_entries_go_one_by_one() {
    let resource = |rest| format!("resource \"t\" \"n\" {{\n  v = [t.a, t.b]\n{rest}}}\n");
    for (before, after) in [
        ("\n  depends_on = [t.a, t.c, t.b]\n", "\n  depends_on = [t.c]\n"),
        ("\n  depends_on = [\n    t.a,\n    t.b,\n  ]\n", ""),
        ("\n  depends_on = [t.a] # why\n", "\n  depends_on = [t.a] # why\n"),
    ] {
        assert_eq!(
            Project::new(&resource(before)).fixed(&["redundant-depends-on"]).main(),
            resource(after)
        );
    }
}

#[test]
fn merging_json_keeps_blocks_apart_and_numbers_whole() {
    let project = Project::new(
        r#"# main.tf.json
        [{"provider": {"p": {"n": 12345678901234567890123}}}, {"provider": {"p": {"alias": "b"}}}]"#,
    );
    let fixed = project.fixed(&["terraform_json_syntax"]).0[Path::new("main.tf.json")]
        .replace([' ', '\n'], "");
    assert_eq!(fixed, r#"{"provider":[{"p":{"n":12345678901234567890123}},{"p":{"alias":"b"}}]}"#);
}

/// A number, written in the ways that the rules object to. Each `@` is another.
fn number() -> impl Strategy<Value = String> {
    let leaves =
        vec!["2", "3", "var.n", "local.list.1", "local.rows.*.v[1][0]", "local.rows.*.v.1[0]"];
    let forms = vec![
        "\"${@}\"",
        "\"${@ + @}\"",
        "\"${@\n- @}\"",
        "\"${@ * @}\"",
        "\"${@ > @ ? @ : 5}\"",
        "\"${ /* c */ @}\"",
        "\"${local.rows[*].v}\"[0][1]",
        "@ - @",
        "@ * @",
        "-@",
        "(\"${@ > 2 ? true : false}\" ? @ : @)",
        "([@] == [] ? @ : @)",
        "lookup({ \"${var.key}\" = @ }, \"k\")",
        "lookup(@ > 2 ? { k = @ } : { k = 7 },\n\"${var.key}\")",
    ];
    prop::sample::select(leaves).prop_map(String::from).prop_recursive(4, 24, 3, move |inner| {
        let fill = |(form, parts): (&str, Vec<String>)| {
            parts.iter().fold(form.to_owned(), |text, part| text.replacen('@', part, 1))
        };
        (prop::sample::select(forms.clone()), prop::collection::vec(inner, 3)).prop_map(fill)
    })
}

struct NoPackages;

impl Packages for NoPackages {
    fn locate(&mut self, _: &[RemoteCall]) -> Vec<Result<PathBuf, Diagnostic>> {
        unreachable!("no module is called")
    }

    fn transfers(&self) -> bool {
        false
    }
}

/// The value of the output, or the checker's errors.
fn outcome(project: &Project) -> Result<String, Vec<Diagnostic>> {
    let workspace = Workspace::new(Arc::new(project.clone()));
    let tree = Tree::load(&workspace, Path::new("."), Options::default(), &mut NoPackages).unwrap();
    let options = CheckOptions { with_inputs: true, ..CheckOptions::default() };
    let checker = Checker::new(&workspace, &tree, &NoSchemas, options);
    let errors =
        Vec::from_iter(checker.check().diagnostics.into_iter().filter(Diagnostic::is_error));
    let value = tree.root().outputs["o"].argument("value").unwrap();
    let value = Instance::root(&checker).evaluator(Default::default()).evaluate(value);
    if errors.is_empty() && value.is_known() { Ok(value.to_string()) } else { Err(errors) }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn fixes_keep_validity_value_and_comments(value in number(), spare in number()) {
        let project = Project::new(&format!(
            "variable \"n\" {{ default = 11 }}\nvariable \"key\" {{ default = \"k\" }}\n\
             locals {{\n  list = [13, 17]\n  rows = [{{ v = [19, 23] }}, {{ v = [29, 31] }}]\n  spare = {spare}\n}}\n\
             output \"o\" {{\n  value = {value}\n}}\n"
        ));
        let (before, fixed) = (outcome(&project), project.fixed(&[]));
        prop_assert!(before.is_ok(), "{before:?}");
        prop_assert_eq!(before, outcome(&fixed), "{}", fixed.main());
        prop_assert_eq!(value.matches("/* c */").count(), fixed.main().matches("/* c */").count());
        if !value.contains("/* c */") {
            prop_assert_eq!(fixed.findings(EXPRESSION_RULES), [""; 0]);
        }
    }
}
