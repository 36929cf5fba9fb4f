//! HTTPS: service discovery, and which certificates are trusted.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::support::{Sandbox, Server};

type Authority = CertifiedIssuer<'static, KeyPair>;

fn authority(name: &str) -> Authority {
    let mut parameters = CertificateParams::default();
    parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    parameters.distinguished_name.push(DnType::CommonName, name);
    CertifiedIssuer::self_signed(parameters, KeyPair::generate().unwrap()).unwrap()
}

/// Puts TLS in front of `server`, with a certificate for `name`, and returns the host.
fn secure(server: &Server, authority: &Authority, name: &str) -> String {
    let key = KeyPair::generate().unwrap();
    let certificate = CertificateParams::new([name.into()]).unwrap().signed_by(&key, authority);
    #[expect(deprecated, reason = "ring is the only provider that is built")]
    let config = ServerConfig::builder().with_no_client_auth();
    let config = config.with_single_cert(vec![certificate.unwrap().into()], key.into()).unwrap();
    let (config, plain) = (Arc::new(config), server.host());
    let relay = move |client: TcpStream| -> io::Result<()> {
        let mut client = StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), client);
        let (mut head, mut reader) = (String::new(), BufReader::new(&mut client));
        while reader.read_line(&mut head)? > "\r\n".len() {}
        let mut upstream = TcpStream::connect(&plain)?;
        upstream.write_all(head.as_bytes())?;
        io::copy(&mut upstream, &mut client).map(drop)
    };
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let host = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || listener.incoming().flatten().for_each(|client| _ = relay(client)));
    host
}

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
