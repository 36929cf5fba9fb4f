//! `console`, and through it the expression language.

use std::collections::BTreeMap;
use std::fs::File;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;

use crate::support::{Outcome, Sandbox};

fn console(sandbox: &Sandbox, flags: &[&str], input: &str) -> Outcome {
    let path = sandbox.home().join("input");
    sandbox.write(&path, input);
    let mut command = sandbox.command(&[&["console"], flags].concat());
    sandbox.finish(command.stdin(File::open(path).unwrap()))
}

/// A model-written expression, with what the peers printed. No output stands for an error.
#[derive(Deserialize)]
struct Case {
    id: String,
    expr: String,
    #[serde(default)]
    files: BTreeMap<String, String>,
    #[serde(default)]
    files_base64: BTreeMap<String, String>,
    output: Option<String>,
    /// Each peer's result, where they disagree.
    #[serde(default)]
    peers: BTreeMap<String, PeerResult>,
}

#[derive(Deserialize)]
struct PeerResult {
    output: Option<String>,
}

impl Case {
    fn check_alone(&self) {
        let sandbox = Sandbox::new();
        for (path, text) in &self.files {
            sandbox.write(path, text);
        }
        for (path, encoded) in &self.files_base64 {
            sandbox.write(path, BASE64_STANDARD.decode(encoded).unwrap());
        }
        let outcome = console(&sandbox, &[], &format!("{}\n", self.expr));
        let is_printed = |output: &Option<String>| match output {
            Some(output) => outcome.code == Some(0) && outcome.stdout == *output,
            None => outcome.code == Some(1) && outcome.stderr.contains("Error"),
        };
        let agrees = match self.peers.is_empty() {
            true => is_printed(&self.output),
            false => self.peers.values().any(|peer| is_printed(&peer.output)),
        };
        assert!(agrees, "{}: {}\nexpected {:?}\n{outcome}", self.id, self.expr, self.output);
    }
}

#[test]
fn prints_what_the_peers_print() {
    let lines = include_str!("../../fixtures/expr.jsonl").lines();
    let lines = lines.chain(include_str!("../../fixtures/expr-corners.jsonl").lines());
    let cases = lines.map(|line| serde_json::from_str::<Case>(line).unwrap());
    let (together, alone): (Vec<_>, Vec<_>) = cases.partition(|case| {
        case.output.is_some() && case.files.is_empty() && case.files_base64.is_empty()
    });
    let input: String = together.iter().map(|case| format!("{}\n\"next\"\n", case.expr)).collect();
    let outcome = console(&Sandbox::new(), &[], &input).succeeds();
    let answers = Vec::from_iter(outcome.stdout.split_terminator("\"next\"\n"));
    assert_eq!(answers.len(), together.len());
    for (case, answer) in together.iter().zip(answers) {
        assert_eq!(Some(answer), case.output.as_deref(), "{}: {}", case.id, case.expr);
    }
    alone.iter().for_each(Case::check_alone);
}

const MODULE: &str = r#"
variable "a" { default = "default" }
variable "b" { default = "default" }
variable "c" { default = "default" }
variable "d" { default = "default" }
variable "ports" { type = list(number) }
variable "token" {
  default   = "hunter2"
  sensitive = true
}
locals {
  all    = join(" ", [var.a, var.b, var.c, var.d])
  broken = [][0]
}
resource "terraform_data" "x" {}
"#;

#[test]
fn sees_variables_as_plan_would() {
    let mut sandbox = Sandbox::with(&[
        ("main.tf", MODULE),
        ("terraform.tfvars", "b = \"tfvars\"\nc = \"tfvars\""),
        ("more.tfvars", "c = \"file\""),
    ]);
    sandbox.env("TF_VAR_a", "environment").env("TF_VAR_b", "environment");
    let flags = ["-var-file=more.tfvars", "-var", "d=flag", "-var=ports=[\"80\"]"];
    let outcome = console(&sandbox, &flags, "local.all\nvar.ports[0]\nterraform_data.x.id\n");
    assert_eq!(
        outcome.succeeds().stdout,
        "\"environment tfvars file flag\"\n80\n(known after apply)\n"
    );
}

#[test]
fn refuses_a_variable_of_the_wrong_type() {
    let sandbox = Sandbox::with(&[("main.tf", MODULE)]);
    console(&sandbox, &["-var=ports=[\"http\"]"], "1\n").fails().says("var.ports[0]");
}

#[test]
fn stops_at_the_first_error_and_shows_where_it_is() {
    let sandbox = Sandbox::with(&[("main.tf", MODULE)]);
    let outcome = console(&sandbox, &[], "1\nlocal.broken\n2\n").fails().says("main.tf:13");
    assert_eq!(outcome.stdout, "1\n");
}

#[test]
fn joins_lines_while_brackets_are_open() {
    let input = "\u{feff}max(\r\n1,\r\n\r\n2)\r\n\n\"(\"\nexit\n3\n";
    assert_eq!(console(&Sandbox::new(), &[], input).succeeds().stdout, "2\n\n\"(\"\n");
    console(&Sandbox::new(), &[], "[1,\n").fails().says("Error");
}

#[test]
fn no_error_quotes_a_secret() {
    let sandbox = Sandbox::with(&[("main.tf", MODULE)]);
    for expr in [
        "tonumber(var.token)",
        "cidrhost(var.token, 1)",
        "file(var.token)",
        "templatefile(var.token, {})",
        "parseint(var.token, 10)",
        "timeadd(var.token, \"1h\")",
        "yamldecode(\"*${var.token}: !${var.token} [\")",
        "{ a = 1 }[var.token]",
        "{ (var.token) = 1 }.other",
        "lookup({ a = 1 }, var.token)",
        "tomap({ (var.token) = [], b = 1 })",
        "transpose({ (var.token) = [null] })",
        "{ for v in [1, 2] : var.token => v }",
        "templatestring(\"$${${var.token}}\", {})",
    ] {
        console(&sandbox, &[], expr).fails().never_says("hunter2");
    }
}

/// Local values `c0` to `cN`, each made from the one before, which is written `@`.
fn chain(first: &str, step: &str, length: usize) -> Sandbox {
    let link = |n: usize| format!("c{} = {}\n", n + 1, step.replace('@', &format!("local.c{n}")));
    let links: String = (0..length).map(link).collect();
    let module =
        format!("variable \"flag\" {{ type = bool }}\nlocals {{\nc0 = {first}\n{links}}}\n");
    Sandbox::with(&[("main.tf", &module)])
}

#[test]
fn a_value_that_keeps_growing_meets_a_limit() {
    for (first, step) in [
        ("\"ab\"", "\"${@}${@}\""),
        ("[1]", "[@, @]"),
        ("[1]", "concat(@, @)"),
        ("1", "[@]"),
        ("1", "var.flag ? [@, @] : [@, @]"),
        ("2", "@ * @"),
    ] {
        console(&chain(first, step, 300), &[], "local.c300").fails().says("[limit]");
    }
}

#[test]
fn a_long_chain_of_local_values_is_no_problem() {
    let outcome = console(&chain("0", "@ + 1", 50_000), &[], "local.c50000");
    assert_eq!(outcome.succeeds().stdout, "50000\n");
}

#[test]
fn an_explosion_is_refused_before_the_work() {
    let aliases = (0..60).map(|n| format!("a{0}: &a{0} [*a{n}, *a{n}]\n", n + 1));
    let sandbox = Sandbox::with(&[
        ("bomb.yaml", &format!("a0: &a0 x\n{}", String::from_iter(aliases))),
        ("deep.json", &format!("{}{}", "[".repeat(2000), "]".repeat(2000))),
    ]);
    for expr in [
        "setproduct(range(1000), range(1000), range(1000))",
        "1e999999999",
        "tonumber(\"1p-999999999\")",
        "jsonencode([for n in range(1000) : 1e-9999])",
        "format(\"%999999999d\", 1)",
        "format(\"%.999999999f\", 1)",
        "indent(999999999, \"a\\nb\")",
        "replace(format(\"%99999s\", \"\"), \"\", format(\"%99999s\", \"\"))",
        "replace(format(\"%99999s\", \"\"), \"/ /\", format(\"%99999s\", \"\"))",
        "regex(\"((a{1000}){1000}){1000}\", \"a\")",
        "bcrypt(\"a\", 31)",
        "yamldecode(file(\"bomb.yaml\"))",
        "yamldecode(file(\"deep.json\"))",
        "jsondecode(file(\"deep.json\"))",
    ] {
        console(&sandbox, &[], expr).fails().says("[limit]");
    }
}

#[test]
fn a_set_of_apply_time_values_is_iterated_as_plan_does() {
    let sandbox = Sandbox::with(&[("main.tf", MODULE)]);
    let set = "toset([terraform_data.x.id, \"a\"])";
    let input =
        format!("length([for v in {set} : v])\nlength({set}[*])\nlength({set})\none({set})\n");
    let expected = "2\n2\n(known after apply)\n(known after apply)\n";
    assert_eq!(console(&sandbox, &[], &input).succeeds().stdout, expected);
}
