//! `subsoil registry`, and through it CLI configuration, credentials, discovery and HTTP.

use serde_json::json;

use crate::support::{Fault, Outcome, Reply, Sandbox, Server};

const HOST: &str = "my-registry.test";
const NET: &str = "my-registry.test/acme/net/aws";
const VERSIONS: &str = "/v1/modules/acme/net/aws/versions";
const TOKEN: &str = "s3cr3t";

/// A registry that `~/.terraformrc` leads to.
fn registry() -> (Sandbox, Server) {
    let (sandbox, server) = (Sandbox::new(), Server::start());
    for version in ["1.10.0", "1.2.0", "2.0.0-rc.1", "nightly"] {
        server.publish("acme/net/aws", version, &format!("/files/{version}.zip?token={TOKEN}"));
    }
    in_home(&sandbox, ".terraformrc", &server.host_blocks(&[HOST]));
    (sandbox, server)
}

fn private_registry() -> (Sandbox, Server) {
    let (sandbox, server) = registry();
    server.require("/v1/", &format!("Bearer {TOKEN}"));
    (sandbox, server)
}

fn in_home(sandbox: &Sandbox, name: &str, contents: &str) {
    sandbox.write(sandbox.home().join(name), contents);
}

fn credentials(token: &str) -> String {
    format!("credentials \"{HOST}\" {{\n  token = \"{token}\"\n}}\n")
}

fn versions(sandbox: &Sandbox) -> Outcome {
    sandbox.run(&["registry", "versions", NET]).never_says(TOKEN)
}

#[test]
fn versions_are_sorted_and_say_who_answered() {
    let (sandbox, server) = registry();
    let expected = format!(
        "{NET}\n  1.2.0\n  1.10.0\n  2.0.0-rc.1\n\
         Answered by {}, from the host block in [SANDBOX]/home/.terraformrc.\n",
        server.url("/v1/modules/")
    );
    assert_eq!(versions(&sandbox).succeeds().stdout, expected);
}

#[test]
fn resolve_as_json_through_a_host_flag() {
    let (sandbox, server) = registry();
    // With a discovery document, and without.
    for site in [server.url("/"), server.url("/v1/modules/")] {
        let flag = format!("-host={HOST}={site}");
        let outcome = sandbox.run(&["registry", "resolve", "-json", &flag, NET, "~> 1.2"]);
        let service =
            json!({"url": server.url("/v1/modules/"), "found_by": "host_flag", "found_in": site});
        let location = server.url("/files/1.10.0.zip?token=***");
        assert_eq!(
            outcome.succeeds().json(),
            json!({"address": NET, "version": "1.10.0", "location": location, "service": service})
        );
    }
    assert_eq!(server.requests(VERSIONS).len(), 2);
}

#[test]
fn a_directory_is_a_registry() {
    let sandbox = Sandbox::with(&[
        ("my site/.well-known/terraform.json", r#"{"modules.v1": "/m"}"#),
        (
            "my site/m/acme/net/aws/versions",
            r#"{"modules": [{"versions": [{"version": "1.0.0"}]}]}"#,
        ),
        ("my site/m/acme/net/aws/1.0.0/download", r#"{"location": "./net.zip//sub"}"#),
    ]);
    for directory in ["my site", "my site/m"] {
        let flag = format!("{HOST}={directory}");
        let outcome = sandbox.run(&["registry", "resolve", NET, "-host", &flag]).succeeds();
        outcome.says("/my%20site/m/acme/net/aws/1.0.0/net.zip//sub");
    }
    sandbox
        .run(&["registry", "resolve", NET, "-host=a.test=gone"])
        .fails()
        .says("neither a directory");
}

#[test]
fn the_dialect_chooses_the_default_registry() {
    let (mut sandbox, server) = registry();
    let hosts = ["registry.opentofu.org", "registry.terraform.io"];
    in_home(&sandbox, ".terraformrc", &server.host_blocks(&hosts));
    sandbox.env("PATH", sandbox.path("bin"));
    let ask = ["registry", "versions", "acme/net/aws", "-dialect=opentofu"];
    sandbox.run(&ask[..3]).says(hosts[0]);
    sandbox.write("bin/terraform", "").run(&ask[..3]).says(hosts[1]);
    sandbox.run(&ask).says(hosts[0]);
}

#[test]
fn failures_name_the_cause_and_the_next_step() {
    let (sandbox, server) = registry();
    let resolve =
        |address, constraint| sandbox.run(&["registry", "resolve", address, constraint]).fails();
    resolve(NET, ">= 2").says("Available: 2.0.0-rc.1, 1.10.0, 1.2.0").says("named exactly");
    resolve(NET, "^1.2").says("Did you mean \"~> 1.2\"?");
    resolve("acme/net", "1").says("[HOST/]NAMESPACE/NAME/SYSTEM");
    resolve("my-registry.test/acme/dns/aws", "1").says("has no module acme/dns/aws");
    server.publish("acme/net/aws", "3.0.0", NET);
    resolve(NET, "3").says("not the address of another module");
    server.route(VERSIONS, Reply::ok("<html>"));
    resolve(NET, "1").says("is not a list of versions");
    server.route(VERSIONS, Reply::redirect(VERSIONS));
    resolve(NET, "1").says("redirects more than 10 times");
    server.route(VERSIONS, Reply::redirect("file:///versions"));
    resolve(NET, "1").says("Cannot request");
    let as_json = sandbox.run(&["registry", "versions", "-json", NET]).fails().json();
    assert_eq!(as_json["error_count"], 1);
}

#[test]
fn a_denied_request_says_where_the_token_goes() {
    let (sandbox, _server) = private_registry();
    versions(&sandbox).fails().says("401").says("Set TF_TOKEN_my__registry_test");
    in_home(&sandbox, ".terraform.d/old.tfrc", &credentials("stale"));
    versions(&sandbox).fails().says("came from [SANDBOX]/home/.terraform.d/old.tfrc");
}

#[test]
fn later_sources_of_a_token_win() {
    let (mut sandbox, server) = private_registry();
    let hosts = server.host_blocks(&[HOST]);
    in_home(&sandbox, ".terraformrc", &(hosts.clone() + &credentials("wrong")));
    in_home(
        &sandbox,
        ".tofurc",
        &format!("\u{feff}{hosts}{}", credentials(TOKEN)).replace('\n', "\r\n"),
    );
    versions(&sandbox).succeeds();
    sandbox.run(&["registry", "versions", NET, "-dialect=terraform"]).fails();

    let saved = json!({"credentials": {HOST: {"token": "wrong"}}});
    in_home(&sandbox, ".terraform.d/credentials.tfrc.json", &saved.to_string());
    versions(&sandbox).fails();
    versions(sandbox.clone().env("TF_CLI_CONFIG_FILE", sandbox.home().join(".tofurc"))).succeeds();
    versions(sandbox.env("TF_TOKEN_my__registry_test", TOKEN)).succeeds();
}

#[cfg(unix)]
#[test]
fn a_helper_gives_the_token() {
    use std::os::unix::fs::PermissionsExt;

    let (sandbox, _server) = private_registry();
    let helper = sandbox.home().join(".terraform.d/plugins/terraform-credentials-vault");
    let script = format!(
        "#!/bin/sh\n[ \"$*\" = 'open get {HOST}' ] || {{ echo sealed >&2; exit 1; }}\n\
         echo '{{\"token\": \"{TOKEN}\"}}'\n"
    );
    sandbox.write(&helper, script);
    std::fs::set_permissions(helper, PermissionsExt::from_mode(0o755)).unwrap();
    in_home(&sandbox, ".terraform.d/a.tfrc", "credentials_helper \"vault\" { args = [\"open\"] }");
    versions(&sandbox).succeeds();
    in_home(&sandbox, ".terraform.d/a.tfrc", "credentials_helper \"vault\" {}");
    versions(&sandbox).fails().says("terraform-credentials-vault failed").says("sealed");
}

#[test]
fn a_token_follows_a_redirect_within_its_origin_only() {
    let ((mut sandbox, server), (_, other)) = (private_registry(), registry());
    server.route(VERSIONS, Reply::redirect("/v1/moved"));
    server.route("/v1/moved", Reply::redirect(&other.url(VERSIONS)));
    versions(sandbox.env("TF_TOKEN_my__registry_test", TOKEN)).succeeds();
    assert_eq!(other.requests(VERSIONS)[0].headers.get("authorization"), None);
}

#[test]
fn a_broken_configuration_is_named_but_not_quoted() {
    let (sandbox, _server) = registry();
    in_home(&sandbox, ".terraform.d/a.tfrc", &credentials(TOKEN).replace("\"\n}", "\n}"));
    versions(&sandbox).fails().says("a.tfrc").says("on line 2");
}

#[test]
fn a_busy_registry_is_asked_again() {
    let (mut sandbox, server) = registry();
    server.fault(VERSIONS, Fault::Status(503), 1);
    versions(&sandbox).succeeds();
    server.fault(VERSIONS, Fault::Status(429), 1);
    versions(sandbox.clone().env("TF_REGISTRY_DISCOVERY_RETRY", "0")).fails().says("429");
    server.route(VERSIONS, Reply::status(429).header("Retry-After", "3600"));
    versions(sandbox.env("TF_REGISTRY_DISCOVERY_RETRY", "5")).fails().says("in 3600 seconds");
}

#[test]
fn a_silent_or_absent_server_is_reported() {
    let (mut sandbox, _server) = registry();
    sandbox.env("TF_REGISTRY_CLIENT_TIMEOUT", "1").env("TF_REGISTRY_DISCOVERY_RETRY", "0");
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let flag = format!("-host={HOST}=http://{}", silent.local_addr().unwrap());
    sandbox.run(&["registry", "versions", NET, &flag]).fails().says("timed out");
    drop(silent);
    sandbox.run(&["registry", "versions", NET, &flag]).fails().says("Could not reach 127.0.0.1");
}

#[test]
fn requests_go_through_the_proxy() {
    let ((mut sandbox, server), proxy) = (registry(), Server::start());
    let listing = json!({"modules": [{"versions": [{"version": "7.0.0"}]}]});
    proxy.route(&server.url(VERSIONS), Reply::json(listing));
    versions(sandbox.env("HTTP_PROXY", proxy.url(""))).says("7.0.0");
    versions(sandbox.env("NO_PROXY", "127.0.0.1")).says("1.10.0");
}
