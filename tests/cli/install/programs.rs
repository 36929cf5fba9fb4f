//! Sources that take another program: ssh, Git LFS and Mercurial.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;
use crate::support::{Daemon, free_port};

#[test]
#[ignore = "needs sshd, ssh and ssh-keygen"]
fn git_over_ssh_takes_the_users_key_or_the_addresses() {
    let (server, mut root) = scene();
    let repository = server.tagged(&[("main.tf", module("net"))]);
    let (port, keys) = (free_port(), root.sibling("keys"));
    for name in ["host", "user"] {
        keys.run_program("ssh-keygen", &["-q", "-t", "ed25519", "-N", "", "-f", name]).succeeds();
    }
    let (directory, search) = (keys.path(""), std::env::var("PATH").unwrap());
    let directory = directory.display();
    let settings = format!(
        "ListenAddress 127.0.0.1:{port}\nHostKey {directory}host\nPidFile none\nStrictModes no\n\
         AuthorizedKeysFile {directory}user.pub\nAuthenticationMethods publickey\n\
         SetEnv \"PATH={search}\"\n"
    );
    keys.write("sshd_config", settings);
    keys.write("known_hosts", format!("[127.0.0.1]:{port} {}", keys.read("host.pub")));
    // sshd insists on being started by its full path.
    let sshd = std::env::split_paths(&search).map(|it| it.join("sshd")).find(|it| it.exists());
    let sshd = sshd.expect("sshd is on the PATH").display().to_string();
    let _server = Daemon::start(&keys, &sshd, &["-D", "-e", "-f", "sshd_config"], port);

    // Without a named identity, ssh would try those in the account's real home.
    let ssh = |identity: &str| {
        format!(
            "ssh -F none -o BatchMode=yes -o UserKnownHostsFile={directory}known_hosts -i {directory}{identity}"
        )
    };
    let source = format!("git::ssh://127.0.0.1:{port}{}?ref=v1", repository.path.display());
    root.env("GIT_SSH_COMMAND", ssh("host")).refuses(&source).says("refused access");
    let key = BASE64_STANDARD.encode(keys.read("user"));
    root.calls(&[("a", &format!("{source}&sshkey={key}"))]).get().never_says(&key[..60]);
    assert_eq!(root.marker("a"), "net");

    repository.commit(&[("main.tf", module("moved"))]);
    repository.tag("v1");
    root.env("GIT_SSH_COMMAND", ssh("user")).calls(&[("b", &source)]).get();
    assert_eq!(root.marker("b"), "moved");
}

#[test]
#[ignore = "needs git-lfs"]
fn lfs_files_are_real_once_the_filter_is_installed() {
    let root = Sandbox::new();
    let path = root.home().join("net");
    let repository = Repository::init(path.clone(), format!("file://{}", path.display()));
    repository.git(&["lfs", "install", "--local", "--skip-repo"]);
    let attributes = "*.bin filter=lfs diff=lfs merge=lfs -text\n";
    repository.commit(&[(".gitattributes", attributes), ("data.bin", "large"), ("main.tf", "")]);
    root.calls(&[("a", &repository.source(""))]).get();
    assert!(root.read(root.file("a", "data.bin")).contains("oid sha256:"));

    root.run_program("git", &["lfs", "install", "--skip-repo"]).succeeds();
    root.run(&["get", "-update"]).succeeds();
    assert_eq!(root.read(root.file("a", "data.bin")), "large");
}

#[test]
#[ignore = "needs hg"]
fn mercurial_serves_tags_branches_and_ids() {
    let (mut root, port) = (Sandbox::new(), free_port().to_string());
    let work = root.env("HGUSER", "test").sibling("net");
    let hg = |args: &[&str]| work.run_program("hg", args).succeeds().stdout;
    let commit = |marker| {
        work.write("sub/main.tf", module(marker));
        hg(&["commit", "--addremove", "--message=change"]);
    };
    hg(&["init"]);
    commit("first");
    let id = hg(&["log", "--template={node}"]);
    hg(&["tag", "v1"]);
    commit("default");
    hg(&["branch", "next"]);
    commit("next");
    let options = ["serve", "--address=127.0.0.1", "--port", &port];
    let server = Daemon::start(&work, "hg", &options, port.parse().unwrap());

    let net = format!("hg::http://127.0.0.1:{port}//sub");
    let at = |revision: &str| format!("{net}?rev={revision}");
    let local = format!("hg::file://{}//sub", work.path("").canonicalize().unwrap().display());
    root.calls(&[("a", &net), ("b", &at("v1")), ("c", &at("next")), ("d", &local)]).get();
    assert_eq!(
        ["a", "b", "c", "d"].map(|key| root.marker(key)),
        ["default", "first", "next", "default"]
    );
    assert!(!root.file("a", "../.hg").exists());
    hg(&["update", "default"]);
    hg(&["tag", "--force", "v1"]);
    std::fs::remove_dir_all(root.path(".terraform")).unwrap();
    root.env("SUBSOIL_CACHE_DIR", root.home().join("cold")).get();
    assert_eq!(root.marker("b"), "first");
    root.refuses(&at("v9")).says("unknown revision");
    root.refuses(&at("--config=a.b=c")).says("unknown revision");

    drop(server);
    root.calls(&[("e", &at(&id))]).get().says("1 from the cache");
    root.env("PATH", "").refuses(&net).says("Install Mercurial");
}
