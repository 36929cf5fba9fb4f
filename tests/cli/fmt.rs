//! `subsoil fmt`

use std::fs;

use crate::support::Sandbox;

#[test]
fn rewrites_and_lists_the_kinds_of_file_that_the_peers_do() {
    let taken = ["a.tf", "b.tofu", "c.tfvars", "d.tftest.hcl", "e.tfmock.hcl", "sub dir/f.tf"];
    let left = [".hidden.tf", "g.hcl", "h.tf.json", ".terraform/i.tf"];
    let project = Sandbox::new();
    for name in taken.iter().chain(&left) {
        project.write(name, "a=1");
    }
    let listed = project.run(&["fmt"]).succeeds().stdout;
    assert_eq!(Vec::from_iter(listed.lines()), taken[..5]);
    assert_eq!(project.run(&["fmt", "-recursive"]).succeeds().stdout, "sub dir/f.tf\n");
    assert_eq!(taken.map(|name| project.read(name)), ["a = 1"; 6]);
    assert_eq!(left.map(|name| project.read(name)), ["a=1"; 4]);
}

#[test]
fn flags_that_write_nothing() {
    let project = Sandbox::with(&[("main.tf", "a=1\n")]);
    let diff = "main.tf\n--- old/main.tf\n+++ new/main.tf\n@@ -1 +1 @@\n-a=1\n+a = 1\n";
    let absolute = project.path("main.tf").display().to_string();
    for (flags, code, stdout) in [
        (&["-check"][..], 3, "main.tf\n"),
        (&["-check=true", "-list=false"], 3, ""),
        (&["--check", "--diff"], 3, diff),
        (&["-write=false", &absolute], 0, "main.tf\n"),
        (&["-write=false", "-list=false", "./main.tf"], 0, "a = 1\n"),
    ] {
        assert_eq!(project.run(&[&["fmt"], flags].concat()).exits(code).stdout, stdout);
        assert_eq!(project.read("main.tf"), "a=1\n");
    }
    project.run(&["fmt"]).succeeds();
    project.run(&["fmt", "-check"]).succeeds();
}

#[test]
fn standard_input_gains_a_final_newline() {
    let project = Sandbox::with(&[("input", "a=1")]);
    let input = fs::File::open(project.path("input")).unwrap();
    let outcome = project.finish(project.command(&["fmt", "-"]).stdin(input));
    assert_eq!(outcome.succeeds().stdout, "a = 1\n");
}

#[test]
fn a_broken_file_is_left_alone_and_the_rest_is_formatted() {
    let project = Sandbox::with(&[("a.tf", "a=[\n"), ("b.tf", "b=1\n"), ("c.json", "{}")]);
    project.run(&["fmt"]).exits(2).says("Unclosed `[`");
    assert_eq!([project.read("a.tf"), project.read("b.tf")], ["a=[\n", "b = 1\n"]);
    project.run(&["fmt", "c.json"]).exits(2).says("Cannot format `c.json`");
    project.run(&["fmt", "absent"]).exits(2).says("Cannot read `absent`");
}

#[cfg(unix)]
#[test]
fn keeps_modes_and_links() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let project = Sandbox::with(&[("shared/real.txt", "a=1\n")]);
    let real = project.path("shared/real.txt");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("shared/real.txt", project.path("link.tf")).unwrap();
    symlink("..", project.path("shared/loop")).unwrap();

    assert_eq!(project.run(&["fmt", "-recursive"]).succeeds().stdout, "link.tf\n");
    assert!(project.path("link.tf").is_symlink());
    assert_eq!(project.read(&real), "a = 1\n");
    assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(fs::read_dir(project.path("shared")).unwrap().count(), 2);
}
