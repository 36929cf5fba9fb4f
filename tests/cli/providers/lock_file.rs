//! `.terraform.lock.hcl`

use super::releases::OTHER_PLATFORM;
use super::*;

/// What tofu works out for the files of `Release::fake("dns", "1.0.0")`.
const H1: &str = "h1:AelvzJOMBoFCLWIRdvVUwIZnPC2vNS2noXf4hU3peoo=";

fn entry(host: &str, hashes: &[&str]) -> String {
    let hashes: String = hashes.iter().map(|hash| format!("    \"{hash}\",\n")).collect();
    format!(
        "provider \"{host}/acme/dns\" {{\n  version     = \"1.0.0\"\n  \
         constraints = \">= 1.0.0\"\n  hashes = [\n{hashes}  ]\n}}\n"
    )
}

#[test]
fn it_has_the_signed_hashes_of_all_platforms() {
    let (_server, root, release) = published();
    init(&root, &[]).succeeds();
    let hashes = [H1, &format!("zh:{OTHER_PLATFORM}"), &format!("zh:{}", release.sha256())];
    let header = "# This file is maintained automatically by \"tofu init\".\n\
                  # Manual edits may be lost in future updates.\n\n";
    assert_eq!(root.read(LOCK), header.to_owned() + &entry(HOST, &hashes));
}

#[test]
fn a_locked_version_stays_until_upgrade() {
    let (server, root, old) = published();
    let as_saved = format!("\u{feff}# ours\n{}", entry(HOST, &[H1])).replace('\n', "\r\n");
    init(&root, &[]).succeeds();
    publish(&server, &[&old, &Release::fake("dns", "1.1.0")]);
    init(root.write(LOCK, &as_saved), &[]).succeeds().says("1.0.0");
    assert_eq!(root.read(LOCK), as_saved);

    root.write("main.tf", requiring("dns", ">= 1.1"));
    init(&root, &[]).fails().says("selects 1.0.0").says("init -upgrade");
    init(&root, &["-upgrade"]).succeeds();
    assert!(root.read(LOCK).contains("\"1.1.0\"") && !root.read(LOCK).contains(H1));
}

#[test]
fn one_from_another_platform_gains_this_one_s_hash() {
    let (_server, root, release) = published();
    let theirs = entry(HOST, &["h1:theirs=", &format!("zh:{}", release.sha256())]);
    init(root.write(LOCK, &theirs), &["-lockfile=readonly"]).succeeds().says("lacks checksums");
    assert_eq!(root.read(LOCK), theirs);
    init(&root, &[]).succeeds();
    assert!(root.read(LOCK).contains("h1:theirs=") && root.read(LOCK).contains(H1));
}

#[test]
fn a_package_that_it_does_not_vouch_for_is_refused() {
    let (_server, root, _) = published();
    let locked = second(&root, "locked");
    locked.write(LOCK, entry(HOST, &["h1:other="]));
    // With a cold cache, and with a warm one.
    for flags in [&[][..], &[], &["-upgrade"]] {
        init(&locked, flags).fails().says(&format!("{H1}, which is not in {LOCK}"));
        assert!(!locked.path(INSTALLED).exists());
        init(&root, &[]).succeeds();
    }
}

#[test]
fn readonly_refuses_another_set_of_providers() {
    let (server, root, _) = published();
    init(&root, &["-lockfile=readonly"]).fails().says("has no entry for");
    assert_eq!(server.requests("").len(), 0);
    init(&root, &[]).succeeds();
    init(&root, &["-lockfile=readonly", "-upgrade"]).fails();
    init(root.write("main.tf", ""), &["-lockfile=readonly"]).fails().says("no longer required");
}

#[test]
fn an_unused_provider_goes_unless_state_may_need_it() {
    let (_server, root, _) = published();
    init(&root, &[]).succeeds();
    let before = root.read(LOCK);
    let with_backend = "terraform {\n  backend \"s3\" {}\n}\n";
    init(root.write("main.tf", with_backend), &["-backend=false"]).succeeds();
    init(root.write("main.tf", "").write("terraform.tfstate", "{}"), &[]).succeeds();
    assert_eq!(root.read(LOCK), before);
    std::fs::remove_file(root.path("terraform.tfstate")).unwrap();
    init(&root, &[]).succeeds();
    assert!(!root.read(LOCK).contains("acme/dns"));
}

#[test]
fn a_move_between_the_peers_keeps_versions() {
    let (server, root, old) = published();
    publish(&server, &[&old, &Release::fake("dns", "1.1.0")]);
    root.write(LOCK, entry("registry.terraform.io", &["h1:other="]))
        .write("terraform.tfstate", "{}");
    init(&root, &[]).succeeds();
    assert!(root.read(LOCK).contains(H1) && !root.read(LOCK).contains("registry.terraform.io"));
}

#[test]
fn a_broken_one_is_shown_and_kept() {
    let (_server, root, _) = published();
    let good = entry(HOST, &[H1]);
    for (text, complaint) in [
        (good.replace("  hashes", "<<<<<<< HEAD\n  hashes"), "merge conflict"),
        (good.replace("\"1.0.0\"", "\"../x\""), "is not a version"),
        (good.replace(HOST, ".."), "HOST/NAMESPACE/TYPE"),
        (good.repeat(2), "two entries"),
        (good.replace(']', ""), "Invalid .terraform.lock.hcl"),
    ] {
        init(root.write(LOCK, &text), &[]).fails().says(complaint);
        assert_eq!(root.read(LOCK), text);
    }
}
