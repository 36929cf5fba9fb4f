//! HTTPS for servers on loopback.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use super::{Sandbox, Server};

type Authority = CertifiedIssuer<'static, KeyPair>;

pub fn authority(name: &str) -> Authority {
    let mut parameters = CertificateParams::default();
    parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    parameters.distinguished_name.push(DnType::CommonName, name);
    CertifiedIssuer::self_signed(parameters, KeyPair::generate().unwrap()).unwrap()
}

/// Puts TLS in front of `server`, with a certificate for `name`, and returns the host.
pub fn secure(server: &Server, authority: &Authority, name: &str) -> String {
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

/// Writes `server.pem` and `server.key` into the home, for 127.0.0.1, and trusts their issuer.
pub fn certify(sandbox: &mut Sandbox) {
    let authority = authority("ours");
    let key = KeyPair::generate().unwrap();
    let server = CertificateParams::new(["127.0.0.1".into()]).unwrap().signed_by(&key, &authority);
    let home = sandbox.home();
    sandbox.write(home.join("server.pem"), server.unwrap().pem());
    sandbox.write(home.join("server.key"), key.serialize_pem());
    sandbox.write(home.join("authority.pem"), authority.pem());
    sandbox.env("SSL_CERT_FILE", home.join("authority.pem"));
    sandbox.env("CURL_CA_BUNDLE", home.join("authority.pem"));
}
