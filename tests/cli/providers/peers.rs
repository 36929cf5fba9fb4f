//! Real providers, and the peers' verdict on what was installed.

use super::*;
use crate::support::real_mirror;

const RESOURCES: &str = "resource \"random_pet\" \"a\" {}\n";

/// The peer plans with no `init` of its own, and its own `init` writes the same lock file.
fn accepted_by(peer: &str, root: &Sandbox) {
    let mut ours = second(root, &format!("for {peer}"));
    init(ours.env("SUBSOIL_DIALECT", peer), &[]).succeeds();
    let lock = ours.read(LOCK);
    ours.run_program(peer, &["plan"]).succeeds().says("to add");
    ours.run_program(peer, &["init"]).succeeds().says("previously-installed");
    assert_eq!(ours.read(LOCK), lock);

    let theirs = second(root, &format!("by {peer}"));
    theirs.run_program(peer, &["init"]).succeeds();
    assert_eq!(theirs.read(LOCK), lock);
}

fn from_a_signed_registry(peer: &str) {
    let (server, root) = scene();
    publish(&server, &[&Release::real("random")]);
    root.write("main.tf", requiring("random", "< 99, != 3.1, ~> 3, >= 3.0") + RESOURCES);
    accepted_by(peer, &root);
}

fn from_a_mirror(peer: &str) {
    let (_server, root) = scene();
    configure(
        &root,
        &format!("provider_installation {{ filesystem_mirror {{ path = {:?} }} }}", real_mirror()),
    );
    let key = "resource \"tls_private_key\" \"a\" {\n  algorithm = \"ED25519\"\n}\n";
    accepted_by(peer, root.write("main.tf", format!("{RESOURCES}{key}")));
}

#[test]
#[ignore = "needs tofu and SUBSOIL_TEST_PROVIDERS"]
fn tofu_plans() {
    from_a_signed_registry("tofu");
    from_a_mirror("tofu");
}

#[test]
#[ignore = "needs terraform and SUBSOIL_TEST_PROVIDERS"]
fn terraform_plans() {
    from_a_signed_registry("terraform");
    from_a_mirror("terraform");
}
