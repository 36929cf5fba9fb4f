//! Where the rules that are not TFLint's speak, and where they keep quiet.

use crate::Project;

#[track_caller]
fn expect(rule: &str, cases: &[(&str, &[&str])]) {
    for (text, places) in cases {
        assert_eq!(Project::new(text).findings(&[rule]), *places, "{text}");
    }
}

#[test]
fn changes_every_plan() {
    expect(
        "changes-every-plan",
        &[
            (
                "locals {\n a = uuid()\n b = \"x${local.a}\"\n}\nresource \"t\" \"n\" {\n k {\n v = local.b\n }\n}",
                &["main.tf:7"],
            ),
            (
                "resource \"t\" \"n\" {\n v = uuid()\n w = uuid()\n lifecycle { ignore_changes = [v] }\n}",
                &["main.tf:3"],
            ),
            ("resource \"t\" \"n\" {\n v = uuid()\n lifecycle { ignore_changes = all }\n}", &[]),
            ("resource \"terraform_data\" \"n\" { triggers_replace = timestamp() }", &[]),
            ("locals { a = { x = uuid(), y = 1 } }\nresource \"t\" \"n\" { v = local.a.y }", &[]),
            ("output \"o\" { value = timestamp() }", &[]),
        ],
    );
}

#[test]
fn secrets() {
    expect(
        "literal-secret",
        &[
            ("provider \"p\" { password = sensitive(\"x\") }", &["main.tf:1"]),
            ("locals { a = \"x\" }\nresource \"t\" \"n\" { password = local.a }", &["main.tf:2"]),
            ("resource \"t\" \"n\" { password_wo = \"x\" }", &["main.tf:1"]),
            ("resource \"t\" \"n\" {\n password = \"\"\n name = \"x\"\n}", &[]),
        ],
    );
    expect(
        "secret-in-state",
        &[
            ("resource \"t\" \"n\" {\n password = var.a\n password_wo = var.b\n}", &[]),
            (
                "resource \"t\" \"n\" { password = null }\ndata \"t\" \"n\" { password = var.a }",
                &[],
            ),
        ],
    );
}

#[test]
fn mixed_refs() {
    let call =
        |name: &str, source: &str| format!("module \"{name}\" {{ source = \"{source}\" }}\n");
    let (https, ssh) = ("git::https://h.test/o/r.git//a?ref=", "git@h.test:o/r//b?ref=");
    let both = |first: &str, second: &str| {
        call("a", &format!("{https}{first}")) + &call("b", &format!("{ssh}{second}"))
    };
    let nested = call("a", &format!("{https}v1"))
        + &call("c", "./c")
        + "# c/main.tf\n"
        + &call("b", &format!("{https}v2"));
    expect(
        "mixed-refs",
        &[
            (&both("v1.0", "v2.0"), &["main.tf:2"]),
            (&nested, &["c/main.tf:1"]),
            (&both("v1.0", "v1.0"), &[]),
            (&both("a-v1.0", "b/2.0"), &[]),
        ],
    );
}

#[test]
fn redundant_depends_on() {
    expect(
        "redundant-depends-on",
        &[
            (
                "resource \"t\" \"n\" {\n count = length(t.a)\n depends_on = [t.b,\n t.a]\n}",
                &["main.tf:4"],
            ),
            ("resource \"t\" \"n\" {\n v = module.m.id\n depends_on = [module.m]\n}", &[]),
            ("module \"m\" {\n v = t.a.id\n depends_on = [t.a]\n}", &[]),
            ("resource \"t\" \"n\" {\n v = [for t in [] : t.a]\n depends_on = [t.a]\n}", &[]),
        ],
    );
}

#[test]
fn undeclared_tfvars() {
    expect(
        "undeclared-tfvars",
        &[
            (
                "variable \"a\" {}\n# prod.tfvars\na = 1\nb = 2\n# backend.tfvars\nbucket = 1\n",
                &["prod.tfvars:2"],
            ),
            ("variable \"a\" {}\n# x.auto.tfvars.json\n{\"b\": 1}", &["x.auto.tfvars.json:1"]),
        ],
    );
}

#[test]
fn unreached_directory() {
    expect(
        "unreached-directory",
        &[
            ("provider \"p\" {}\n# modules/a/main.tf\nlocals {}\n", &["modules/a/main.tf:1"]),
            ("locals {}\n# modules/a/main.tf\nlocals {}\n# examples/main.tf\nlocals {}\n", &[]),
            (
                "locals {}\n# prod/main.tf\nprovider \"p\" {}\nmodule \"m\" { source = \"../common\" }\n# common/main.tf\nlocals {}\n",
                &[],
            ),
            (
                "locals {}\n# setup/main.tf\nlocals {}\n# a.tftest.hcl\nrun \"r\" {\n module { source = \"./setup\" }\n}\n",
                &[],
            ),
        ],
    );
}

#[test]
fn computed_duplicate_keys() {
    expect(
        "terraform_map_duplicate_keys",
        &[
            (
                "variable \"k\" { default = \"a\" }\nlocals {\n k = var.k\n m = { a = 1,\n (local.k) = 2 }\n}",
                &["main.tf:5"],
            ),
            (
                "locals {\n k = local.k\n m = { (local.k) = 1, (local.k) = 2, (sensitive(\"a\")) = 3, a = 4 }\n}",
                &[],
            ),
        ],
    );
}
