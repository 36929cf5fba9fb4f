//! `oci://` sources.

use serde_json::json;
use sha2::{Digest, Sha256};

use super::*;
use crate::support::{Daemon, Reply, authority, certify, free_port, secure};

const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
const MODULE: &str = "application/vnd.opentofu.modulepkg";
/// `ci` and [`SECRET`].
const HTPASSWD: &str = "ci:$2b$04$Z2Taqu9.Hm4/nicJLHZLyujKJXlr4Lj./DOcvmCZ6ihAbgtr/bG96\n";

fn digest(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}

fn manifest(kind: &str, archive: &[u8]) -> String {
    let describe =
        |kind, blob: &[u8]| json!({"mediaType": kind, "digest": digest(blob), "size": blob.len()});
    let config = describe("application/vnd.oci.empty.v1+json", b"{}");
    let layers = [describe("archive/zip", archive)];
    json!({"schemaVersion": 2, "mediaType": MANIFEST, "artifactType": kind, "config": config, "layers": layers})
        .to_string()
}

fn log_in(root: &Sandbox, host: &str) {
    let logins = json!({"auths": {host: {"auth": BASIC.trim_start_matches("Basic ")}}});
    root.write(root.home().join(".docker/config.json"), logins.to_string());
}

#[test]
#[ignore = "needs docker-registry, curl and tofu"]
fn a_real_registry_serves_tags_and_digests() {
    let (mut root, port) = (Sandbox::new(), free_port());
    certify(&mut root);
    let (host, home) = (format!("127.0.0.1:{port}"), root.sibling("home"));
    let settings = json!({
        "version": "0.1",
        "storage": {"inmemory": {}},
        "http": {"addr": host, "tls": {"certificate": "server.pem", "key": "server.key"}},
        "auth": {"htpasswd": {"realm": "test", "path": "htpasswd"}},
    });
    home.write("registry.yml", settings.to_string()).write("htpasswd", HTPASSWD);
    let server = Daemon::start(&home, "docker-registry", &["serve", "registry.yml"], port);
    let send = |method: &str, url: &str, kind: &str, body: &[u8]| {
        let (login, kind) = (format!("Authorization: {BASIC}"), format!("Content-Type: {kind}"));
        root.upload(url, body, &["-X", method, "-H", &login, "-H", &kind]).unwrap()
    };
    let push = |tag: &str, kind: &str| {
        let (base, archive) =
            (format!("https://{host}/v2/acme/net"), zip(&[("sub/main.tf", module(tag))]));
        for blob in [&archive[..], b"{}"] {
            let head = send("POST", &format!("{base}/blobs/uploads/"), "text/plain", b"");
            let url = head.lines().find_map(|line| line.strip_prefix("location: ")).unwrap();
            send(
                "PUT",
                &format!("{url}&digest={}", digest(blob)),
                "application/octet-stream",
                blob,
            );
        }
        let manifest = manifest(kind, &archive);
        send("PUT", &format!("{base}/manifests/{tag}"), MANIFEST, manifest.as_bytes());
        digest(manifest.as_bytes())
    };
    let [_, _, pin, _] =
        [("latest", MODULE), ("v1", MODULE), ("v2", MODULE), ("image", "other/kind")]
            .map(|(tag, kind)| push(tag, kind));
    let net = format!("oci://{host}/acme/net//sub");
    root.refuses(&net).says(&format!("docker login {host}"));

    log_in(&root, &host);
    root.refuses(&format!("{net}?tag=v9")).says("404");
    root.refuses(&format!("{net}?tag=image")).says("not a module package");
    let pinned = format!("{net}?digest={pin}");
    let calls = [("a", &*net), ("b", &format!("{net}?tag=v1")), ("c", &pinned)];
    let theirs = root.sibling("theirs");
    theirs.calls(&calls).run_program("tofu", &["get"]).succeeds();
    root.calls(&calls).get();
    for root in [&root, &theirs] {
        assert_eq!(["a", "b", "c"].map(|key| root.marker(key)), ["latest", "v1", "v2"]);
    }
    root.run_program("tofu", &["validate"]).succeeds();

    drop(server);
    root.sibling("warm").calls(&[("c", &pinned)]).get().says("1 from the cache");
}

#[test]
fn a_login_is_exchanged_for_a_token_and_contents_are_verified() {
    let (server, mut root) = scene();
    let (authority, archive) = (authority("ours"), zip(&[("main.tf", module("net"))]));
    let host = secure(&server, &authority, "127.0.0.1");
    root.env("SSL_CERT_FILE", "ca.pem").write("ca.pem", authority.pem());
    let (source, path) = (format!("oci://{host}/net"), "/v2/net/manifests/latest");
    let challenge = |realm: &str| {
        let header = format!("Bearer realm=\"{realm}\",service=\"oci\"");
        server.route(path, Reply::status(401).header("WWW-Authenticate", &header));
    };
    server.route("/token", Reply::json(json!({"token": "granted"})));
    log_in(&root, &host);
    challenge(&server.url("/token"));
    root.refuses(&source).says("no HTTPS service");
    assert!(server.requests("/token").is_empty());

    challenge(&format!("https://{host}/token"));
    root.refuses(&source).says("401").never_says("granted");
    let login = &server.requests("/token")[0];
    assert_eq!(login.query, "service=oci&scope=repository%3Anet%3Apull");
    assert_eq!(login.headers["authorization"], BASIC);
    assert_eq!(server.requests(path).last().unwrap().headers["authorization"], "Bearer granted");

    server.route(path, Reply::ok(manifest(MODULE, &archive)));
    server
        .route(&format!("/v2/net/blobs/{}", digest(&archive)), Reply::ok(zip(&[("main.tf", "")])));
    root.refuses(&source).says(&format!("Asked for {}", digest(&archive)));
    for query in ["tag=a&digest=b", "digest=sha256:00", "tag=../x", "ref=v1"] {
        root.refuses(&format!("{source}?{query}")).says("not a usable OCI address");
    }
}
