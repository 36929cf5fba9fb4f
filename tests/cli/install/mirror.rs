//! `registry mirror`.

use super::*;
use crate::support::{Daemon, certify, free_port};

const PACKAGE: &str = "mirror/registry.example.test/acme/net/aws/1.0.0/package.tar.gz";

/// Two roots. One calls a module that lies in a subdirectory of a repository and calls another.
fn repository() -> (Server, Sandbox) {
    let (server, root) = scene();
    server.release(&["1.0.0", "2.0.0", "3.0.0"]);
    let app = server.repository("app");
    app.commit(&[("data/text", "text")]);
    #[cfg(unix)]
    std::os::unix::fs::symlink("data", app.path.join("linked")).unwrap();
    app.commit(&[("aws/inner/main.tf", module("app") + &versioned("net", "acme/net/aws", "< 3"))]);
    server.publish("acme/app/aws", "1.0.0", &app.source("//aws"));
    root.write("a/main.tf", versioned("net", NET, "1.0.0") + &call("app", "acme/app/aws//inner"));
    root.write("b/main.tf", call("direct", &server.url("/files/3.0.0.zip")));
    (server, root)
}

/// Installs the first root afresh, with nothing cached.
fn installs(root: &Sandbox, program: &str, args: &[&str]) -> Sandbox {
    let mut copy = root.sibling(&format!("for {}", program.rsplit('/').next().unwrap()));
    copy.env("SUBSOIL_CACHE_DIR", copy.path("cache")).write("main.tf", root.read("a/main.tf"));
    copy.run_program(program, args).succeeds();
    assert_eq!(["net", "app", "app.net"].map(|key| copy.marker(key)), ["1.0.0", "app", "2.0.0"]);
    #[cfg(unix)]
    assert_eq!(copy.read(copy.file("app", "../../linked/text")), "text");
    copy
}

#[test]
fn a_mirror_has_what_is_used_and_stands_in_for_the_registry() {
    let (server, root) = repository();
    let outcome = root.run(&["registry", "mirror", "mirror", "-url=https://m.test/tf"]).succeeds();
    outcome
        .says("Mirrored 3 module releases")
        .says("Not mirrored, since it is in no registry")
        .says(r#""modules.v1" = "https://m.test/tf/registry.example.test/""#)
        .says(r#""providers.v1" = "https://registry.terraform.io/v1/providers/""#);
    drop(server);
    let hosts = [HOST, "registry.opentofu.org", "registry.terraform.io"]
        .map(|host| format!("-host={host}={}", root.path("mirror").join(host).display()));
    installs(&root, env!("CARGO_BIN_EXE_subsoil"), &["get", &hosts[0], &hosts[1], &hosts[2]]);
}

#[test]
fn a_lock_file_chooses_the_releases_and_holds_for_the_mirror() {
    let (server, mut root) = scene();
    let repository = server.tagged(&[("aws/main.tf", module("locked")), ("run.sh", String::new())]);
    #[cfg(unix)]
    for (name, target) in
        [("aws/run.sh", "../run.sh"), ("alias", "aws"), ("aws/up", ".."), ("lost", "x")]
    {
        std::os::unix::fs::symlink(target, repository.path.join(name)).unwrap();
    }
    repository.commit(&[("empty", "")]);
    server.publish("acme/net/aws", "1.0.0", &repository.source("//aws"));
    root.calls(&[("a", NET)]).get();
    server.release(&["2.0.0"]);
    root.run(&["registry", "mirror", "mirror"]).succeeds();
    drop(server);
    std::fs::remove_dir_all(root.path(".terraform")).unwrap();
    root.env("SUBSOIL_CACHE_DIR", root.home().join("cold"));
    root.run(&["get", "-locked", &format!("-host={HOST}=mirror/{HOST}")]).succeeds();
    assert_eq!(root.marker("a"), "locked");
}

#[test]
fn a_mirror_grows_and_never_changes_a_release() {
    let (server, mut root) = scene();
    server.release(&["1.0.0", "2.0.0"]);
    for version in ["1.0.0", "2.0.0", "1.0.0"] {
        root.write("main.tf", versioned("net", NET, version));
        root.run(&["registry", "mirror", "mirror"]).succeeds();
    }
    let host = format!("-host={HOST}=mirror/{HOST}");
    root.run(&["registry", "versions", NET, &host]).succeeds().says("1.0.0 2.0.0");

    let before = std::fs::read(root.path(PACKAGE)).unwrap();
    server.file("1.0.0.zip", zip(&[("main.tf", module("replaced"))]));
    root.env("SUBSOIL_CACHE_DIR", root.home().join("cold"));
    root.run(&["registry", "mirror", "mirror"]).fails().says("differ").says("main.tf:2");
    assert_eq!(std::fs::read(root.path(PACKAGE)).unwrap(), before);
}

#[test]
#[cfg(unix)]
fn a_link_out_of_a_package_is_neither_published_nor_restored() {
    let (server, root) = scene();
    let repository = server.repository("net");
    root.write("private", SECRET);
    std::os::unix::fs::symlink(root.path("private"), repository.path.join("link")).unwrap();
    repository.commit(&[("main.tf", "")]);
    server.publish("acme/net/aws", "1.0.0", &repository.source(""));
    root.calls(&[("a", NET)]).run(&["registry", "mirror", "mirror"]).fails().says("leads out");
    assert!(!root.path(PACKAGE).exists());

    let mut archive =
        tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), Default::default()));
    let home = root.home().display().to_string();
    root.write(root.home().join("kept"), "kept");
    for (name, original) in [("link", "."), ("link/kept", "private")] {
        archive.append_pax_extensions([("SUBSOIL.symlink", home.as_bytes())]).unwrap();
        archive.append_path_with_name(root.path(original), name).unwrap();
    }
    let marked = server.file("marked.tgz", archive.into_inner().unwrap().finish().unwrap());
    root.refuses(&marked).says("leads out");
    assert_eq!(root.read(root.home().join("kept")), "kept");
}

#[test]
#[ignore = "needs nginx, tofu, terraform and SUBSOIL_TEST_PROVIDERS"]
fn the_peers_install_from_nginx() {
    let ((server, mut root), port) = (repository(), free_port());
    certify(&mut root);
    let (settings, providers) =
        (root.home().join(".terraformrc"), std::env::var("SUBSOIL_TEST_PROVIDERS").unwrap());
    let local = format!("provider_installation {{ filesystem_mirror {{ path = {providers:?} }} }}");
    root.write(&settings, root.read(&settings) + &local);
    root.write("a/main.tf", root.read("a/main.tf") + "resource \"random_pet\" \"a\" {}\n");
    let url = format!("-url=https://127.0.0.1:{port}/tf/");
    let printed = root.run(&["registry", "mirror", "my mirror", "-provider-mirror", "-json", &url]);
    let printed = printed.succeeds().json();
    let printed = |name: &str| {
        printed[name]
            .as_str()
            .unwrap()
            .replace("[SANDBOX]/project/", &root.path("").display().to_string())
    };
    drop(server);

    let home = root.sibling("home");
    let scratch =
        ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|it| format!("{it}_temp_path .;"));
    let nginx = format!(
        "daemon off; master_process off; user root; pid nginx.pid; events {{}}\n\
         http {{ access_log off; {} server {{ listen 127.0.0.1:{port} ssl;\n\
         ssl_certificate server.pem; ssl_certificate_key server.key;\n{} }} }}",
        scratch.concat(),
        printed("nginx_configuration"),
    );
    home.write("nginx.conf", nginx).write(&settings, printed("cli_configuration"));
    let _nginx =
        Daemon::start(&home, "nginx", &["-p", ".", "-c", "nginx.conf", "-e", "stderr"], port);
    for peer in ["tofu", "terraform"] {
        installs(&root, peer, &["init"]).run_program(peer, &["plan"]).succeeds().says("1 to add");
    }
    installs(&root, env!("CARGO_BIN_EXE_subsoil"), &["init"]);
}
