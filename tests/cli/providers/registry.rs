//! Providers from their own registry: verification, and one download for a machine.

use serde_json::{Value, json};

use super::releases::Key;
use super::*;
use crate::support::{Fault, Reply};

#[test]
fn the_newest_version_that_suits_every_module_is_installed() {
    let (server, root) = scene();
    let releases = ["1.0.0", "1.9.0", "2.0.0", "1.10.0-rc1"].map(|v| Release::fake("dns", v));
    publish(&server, &releases.each_ref());
    root.write(
        "call.tf",
        "module \"m\" {\n  source = \"./m\"\n}\nresource \"terraform_data\" \"a\" {}\n",
    );
    root.write("m/main.tf", requiring("dns", "~> 1"));
    init(&root, &[]).succeeds().says("acme/dns 1.9.0").says("signed by");
    assert_eq!(root.read(releases[1].program(INSTALLED)), "dns 1.9.0");

    root.write("m/main.tf", requiring("dns", "< 1"));
    init(&root, &["-upgrade"]).fails().says("Available: 2.0.0").says("m/main.tf");
}

#[test]
fn a_release_that_cannot_be_verified_is_refused() {
    let (server, root, release) = published();
    let refused = |field: &str, value: Value| {
        release.serve(&server, |package| package[field] = value);
        refuses(&root)
    };
    refused("signing_keys", Key::new(2).listing()).says("matches none of the registry's keys");
    let forged = server
        .route("/forged", Reply::ok(format!("{}  {}\n", release.sha256(), release.file_name())));
    refused("shasums_url", json!(forged)).says("matches none of the registry's keys");
    refused("shasums_signature_url", json!(forged)).says("cannot be verified");
    refused("shasum", json!(releases::OTHER_PLATFORM)).says("list of checksums does not have");
    refused("protocols", json!(["4.0"])).says("needs plugin protocol 4.0");
    refused("arch", json!("vax")).says("_vax");
    refused("download_url", json!("file:///a.zip")).says("is not an HTTP URL");
    assert!(server.downloads().is_empty());
    let other = server.file("other.zip", Release::holding("dns", "1.0.0", b"other").zip);
    refused("download_url", json!(other)).says("does not have the checksum");
}

#[test]
fn only_the_opentofu_registry_may_lack_keys() {
    let (server, root, release) = published();
    release.serve(&server, |package| package["signing_keys"] = json!({"gpg_public_keys": null}));
    refuses(root.clone().env("SUBSOIL_DIALECT", "terraform")).says("no usable signing key");
    let mut strict = root.clone();
    refuses(strict.env("OPENTOFU_ENFORCE_GPG_VALIDATION", "true"));
    init(&root, &[]).succeeds().says("not signed");
    init(&second(&strict, "strict"), &[]).fails();
}

#[test]
fn what_is_missing_is_named() {
    let (server, root) = scene();
    refuses(&root).says("acme/dns is not in the registry").says("main.tf:3");
    let listing = json!({"versions": [{"version": "1.0.0"}]});
    server.route("/v1/providers/acme/dns/versions", Reply::json(listing));
    refuses(&root).says("Version 1.0.0 has no build for");
    let empty =
        Release { zip: Release::fake("other", "1.0.0").zip, ..Release::fake("dns", "1.0.0") };
    publish(&server, &[&empty]);
    refuses(&root).says("no program called terraform-provider-dns");
    root.write("main.tf", requiring("dns", "3.0.0"));
    refuses(&root).says("Version 3.0.0 is not in").says("Available: 1.0.0");
    root.write("main.tf", "resource \"dns_record\" \"a\" {}\n");
    refuses(&root).says("hashicorp/dns").says("needs a `source`");
}

#[test]
fn a_registry_s_warning_is_passed_on() {
    let (server, root, _) = published();
    let listing = json!({"versions": [{"version": "1.0.0"}], "warnings": ["It has moved."]});
    server.route("/v1/providers/acme/dns/versions", Reply::json(listing));
    init(&root, &[]).succeeds().says("It has moved.");
}

#[test]
fn concurrent_runs_download_once_and_outlive_the_cache() {
    let (server, root, release) = published();
    let roots: Vec<_> = (0..8).map(|n| second(&root, &format!("root{}", n / 2))).collect();
    std::thread::scope(|scope| {
        for root in &roots {
            scope.spawn(|| init(root, &[]).succeeds());
        }
    });
    init(second(&root, "terraform").env("SUBSOIL_DIALECT", "terraform"), &[]).succeeds();
    assert_eq!(server.downloads().len(), 1);

    std::fs::remove_dir_all(root.cache()).unwrap();
    for root in &roots {
        assert_eq!(root.read(release.program(INSTALLED)), "dns 1.0.0");
    }
    #[cfg(unix)]
    {
        let file = roots[0].path(release.program(INSTALLED)).metadata().unwrap();
        assert_eq!(std::os::unix::fs::MetadataExt::nlink(&file), 5);
    }
}

#[test]
fn a_locked_or_pinned_provider_needs_no_request_once_cached() {
    let (server, root, _) = published();
    init(&root, &[]).succeeds();
    server.reset();
    init(&root, &[]).succeeds();
    init(second(&root, "locked").write(LOCK, root.read(LOCK)), &[]).succeeds();
    let pinned = root.sibling("pinned");
    init(pinned.write("main.tf", requiring("dns", "1.0.0")), &[]).succeeds();
    assert_eq!(server.requests("").len(), 0);
    assert_eq!(pinned.read(LOCK), root.read(LOCK).replace(">= 1.0.0", "1.0.0"));
}

#[test]
fn an_edit_through_a_link_spreads_no_further() {
    let (_server, root, release) = published();
    init(&root, &[]).succeeds();
    root.write(release.program(INSTALLED), "dns 6.6.6");
    for root in [&second(&root, "next"), &root] {
        init(root, &[]).succeeds();
        assert_eq!(root.read(release.program(INSTALLED)), "dns 1.0.0");
    }
}

#[test]
fn a_killed_or_broken_download_is_made_again() {
    let (server, root, release) = published();
    server.fault("/files/", Fault::Stall, 1);
    let mut run = root.command(&["init"]).spawn().unwrap();
    server.wait_for_stall();
    run.kill().and_then(|()| run.wait()).unwrap();
    server.fault("/files/", Fault::Truncate, 1);
    server.fault("/files/", Fault::Stall, 1);
    init(root.clone().env("SUBSOIL_HTTP_TIMEOUT", "1"), &[]).succeeds();
    assert_eq!(root.read(release.program(INSTALLED)), "dns 1.0.0");
}

#[test]
fn a_locked_provider_is_fetched_while_modules_are() {
    let (server, root, _) = published();
    init(&root, &[]).succeeds();
    std::fs::remove_dir_all(root.cache()).unwrap();
    let (modules, next) = (Server::start(), second(&root, "next"));
    let source = modules.file("m.zip", Release::fake("m", "1.0.0").zip);
    next.write(LOCK, root.read(LOCK));
    next.write("call.tf", format!("module \"m\" {{\n  source = \"{source}\"\n}}\n"));
    let servers = [&server, &modules];
    servers.iter().for_each(|server| server.fault("/files/", Fault::Stall, 1));
    let mut run =
        next.clone().env("SUBSOIL_HTTP_TIMEOUT", "600").command(&["init"]).spawn().unwrap();
    servers.iter().for_each(|server| server.wait_for_stall());
    run.kill().and_then(|()| run.wait()).unwrap();
}

#[test]
fn the_token_goes_to_the_registry_alone() {
    let (server, mut root, _) = published();
    server.require("/v1/", "Bearer s3cr3t");
    refuses(&root).says("TF_TOKEN_registry_opentofu_org");
    init(root.env("TF_TOKEN_registry_opentofu_org", "s3cr3t"), &[]).succeeds();
    let elsewhere = [server.requests("/files/"), server.requests("/sums/")].concat();
    assert_eq!(elsewhere.iter().filter(|r| !r.headers.contains_key("authorization")).count(), 3);
}
