//! HTTPS: service discovery, and which certificates are trusted.

use crate::support::{Sandbox, Server, authority, secure};

#[test]
fn discovery_needs_a_trusted_certificate_for_the_host() {
    let (mut sandbox, server, ours) = (Sandbox::new(), Server::start(), authority("ours"));
    server.publish("acme/net/aws", "1.0.0", "/net.zip");
    let (right, wrong) =
        (secure(&server, &ours, "127.0.0.1"), secure(&server, &ours, "other.test"));
    let ask = |sandbox: &Sandbox, host: &str| {
        sandbox.run(&["registry", "versions", &format!("{host}/acme/net/aws")])
    };
    sandbox.write("ours/ca.pem", ours.pem()).write("theirs.pem", authority("theirs").pem());

    ask(&sandbox, &right).fails().says("is not trusted").says("SSL_CERT_FILE");
    ask(sandbox.env("SSL_CERT_FILE", "theirs.pem"), &right).fails().says("is not trusted");
    ask(sandbox.clone().env("SSL_CERT_FILE", "ours/ca.pem"), &wrong).fails().says("not valid for");
    assert_eq!(server.requests("").len(), 0);

    let document = format!("the discovery document https://{right}/.well-known/terraform.json");
    ask(sandbox.clone().env("SSL_CERT_DIR", "ours"), &right).succeeds().says(&document);
    ask(sandbox.env("SSL_CERT_FILE", "ours/ca.pem"), &right).succeeds().says("1.0.0");
}
