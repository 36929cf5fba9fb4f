//! A real editor.

use crate::support::Sandbox;

#[test]
#[ignore = "needs nvim"]
fn neovim_shows_a_diagnostic_completes_and_renames() {
    let mut sandbox = Sandbox::with(&[
        (".git/HEAD", ""),
        ("main.tf", "output \"where\" {\n  value = var.regoin\n}\n"),
        ("variables.tf", "variable \"region\" {\n  type = string\n}\n"),
        ("terraform.tfvars", "region = \"north\"\n"),
    ]);
    sandbox.env("SUBSOIL", env!("CARGO_BIN_EXE_subsoil"));
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/editor/neovim.lua");
    let outcome = sandbox.run_program("nvim", &["--clean", "--headless", "-l", script]).succeeds();
    assert_eq!(outcome.stdout, "diagnostic: undeclared-reference\ncompletion: region\n");
    assert_eq!(sandbox.read("main.tf"), "output \"where\" {\n  value = var.zone\n}\n");
    assert_eq!(sandbox.read("variables.tf"), "variable \"zone\" {\n  type = string\n}\n");
    assert_eq!(sandbox.read("terraform.tfvars"), "zone = \"north\"\n");
}
