//! `provider_installation`, `-plugin-dir` and the plugin cache.

use serde_json::json;
use subsoil_registry::Platform;

use super::*;
use crate::support::Reply;

fn methods(root: &Sandbox, blocks: &str) {
    configure(root, &format!("provider_installation {{\n{blocks}\n}}\n"));
}

#[test]
fn a_filesystem_mirror_may_be_packed_or_unpacked() {
    let (server, root) = scene();
    let (packed, unpacked) = (Release::fake("dns", "1.0.0"), Release::fake("dns", "2.0.0"));
    root.write(format!("my mirror/{HOST}/acme/dns/{}", packed.file_name()), &packed.zip);
    root.write(unpacked.program("my mirror"), "in place");
    methods(&root, "filesystem_mirror { path = \"my mirror\" }");
    init(&root, &[]).succeeds();
    assert_eq!(root.read(unpacked.program(INSTALLED)), "in place");
    assert!(root.path(unpacked.unpacked(INSTALLED)).is_symlink());

    root.write(unpacked.program("my mirror"), "replaced");
    init(&root, &[]).fails().says("is not in .terraform.lock.hcl");

    init(root.write("main.tf", requiring("dns", "< 2")), &["-upgrade"]).succeeds();
    assert_eq!(root.read(packed.program(INSTALLED)), "dns 1.0.0");
    assert_eq!(server.requests("").len(), 0);
}

#[test]
fn patterns_choose_the_methods_and_the_newest_version_wins() {
    let (_server, root, _) = published();
    root.write(Release::fake("dns", "1.5.0").program("mirror"), "");
    let chosen = |mirror: &str, direct: &str| {
        methods(
            &root,
            &format!(
                "direct {{ {direct} }}\nfilesystem_mirror {{\n path = \"mirror\"\n {mirror} }}"
            ),
        );
        init(&root, &["-upgrade"])
    };
    chosen("include = [\"acme/*\"]", "").says("dns 1.5.0");
    chosen("include = [\"example.com/*/*\"]", "").says("dns 1.0.0");
    chosen("exclude = [\"Acme/DNS\"]", "").says("dns 1.0.0");
    chosen("exclude = [\"*/*\"]", "exclude = [\"*/*/*\"]").fails().says("No installation method");
    chosen("include = [\"acme\"]", "").fails().says("is not a provider pattern");
}

#[test]
fn an_implied_mirror_or_a_plugin_dir_hides_the_registry() {
    let (server, root, _) = published();
    root.write("main.tf", requiring("dns", "< 2"));
    root.write(Release::fake("dns", "0.1.0").program("terraform.d/plugins"), "");
    root.write(Release::fake("dns", "0.2.0").program("given"), "");
    init(&root, &["-plugin-dir=empty"]).fails().says("is not in the directory");
    init(&root, &[]).succeeds().says("dns 0.1.0");
    init(&root, &["-upgrade", "-plugin-dir=empty", "-plugin-dir=given"]).says("dns 0.2.0");
    assert_eq!(server.requests("").len(), 0);
}

#[test]
fn a_network_mirror_is_held_to_its_hashes() {
    let ((server, root), release) = (scene(), Release::fake("dns", "1.0.0"));
    let base = format!("/mirror/{HOST}/acme/dns");
    server.route(&format!("{base}/index.json"), Reply::json(json!({"versions": {"1.0.0": {}}})));
    server.route(&format!("{base}/dns.zip"), Reply::ok(release.zip.clone()));
    let list = |hash: &str| {
        let archives =
            json!({Platform::current().to_string(): {"url": "dns.zip", "hashes": [hash]}});
        server.route(&format!("{base}/1.0.0.json"), Reply::json(json!({"archives": archives})));
    };
    let mirror = json!({"network_mirror": [{"url": server.url("/mirror")}]});
    configure(&root, &json!({"provider_installation": [mirror]}).to_string());
    for wrong in ["h1:other=", "zh:00"] {
        list(wrong);
        refuses(&root).says("does not have the checksum");
    }
    list(&format!("zh:{}", release.sha256()));
    init(&root, &[]).succeeds();
    assert_eq!(root.read(release.program(INSTALLED)), "dns 1.0.0");
    assert!(root.read(LOCK).contains("zh:"));

    let other = root.sibling("terraform");
    other.write("main.tf", requiring("dns", "1.0.0").replace("acme", &format!("{HOST}/acme")));
    init(&other, &["-dialect=terraform"]).succeeds();
    assert!(!other.read(LOCK).contains("zh:"));
}

#[test]
fn an_overridden_provider_is_not_installed() {
    let (server, root) = scene();
    methods(&root, "dev_overrides {\n  \"acme/dns\" = \"/work in progress\"\n}\ndirect {}");
    init(&root, &[]).succeeds().says("takes it from /work in progress");
    assert!(!root.path(LOCK).exists() && server.requests("").is_empty());
}

#[test]
fn the_plugin_cache_is_filled_and_serves_what_the_lock_file_vouches_for() {
    let (server, root, release) = published();
    configure(&root, "plugin_cache_dir = \"${HOME}/shared\"");
    init(&root, &[]).succeeds();
    let shared = release.unpacked(root.home().join("shared"));
    assert_eq!(root.path(release.unpacked(INSTALLED)).read_link().unwrap(), shared);

    std::fs::remove_dir_all(root.cache()).unwrap();
    server.reset();
    init(second(&root, "locked").write(LOCK, root.read(LOCK)), &[]).succeeds();
    assert!(server.downloads().is_empty());

    root.write(release.program(root.home().join("other")), "planted");
    let mut unlocked = second(&root, "unlocked");
    init(unlocked.env("TF_PLUGIN_CACHE_DIR", root.home().join("other")), &[]).succeeds();
    assert_eq!(unlocked.read(release.program(INSTALLED)), "dns 1.0.0");
}

#[test]
fn a_written_mirror_has_the_locked_release_as_it_was_published() {
    let (server, root, release) = published();
    init(&root, &["-schemas=false"]).succeeds();
    publish(&server, &[&release, &Release::fake("dns", "2.0.0")]);
    let mirror = ["registry", "mirror", "mirror", "-provider-mirror"];
    root.run(&mirror).succeeds().says("1 provider").says("network_mirror");
    let directory = root.path(format!("mirror/providers/{HOST}/acme/dns"));
    assert_eq!(std::fs::read(directory.join(release.file_name())).unwrap(), release.zip);
    assert!(root.read(directory.join("1.0.0.json")).contains(&release.sha256()));
    assert!(!root.read(directory.join("index.json")).contains("2.0.0"));
    root.run(&[&mirror[..], &["-platform=netbsd_arm"]].concat())
        .fails()
        .says("no build for netbsd_arm");
    assert_eq!(directory.read_dir().unwrap().count(), 3);
}
