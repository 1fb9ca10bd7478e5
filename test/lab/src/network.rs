//! What a company puts between the controller and the world: a proxy, and an authority of its own.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, copy_bidirectional};
use tokio::net::TcpStream;
use tokio::task::AbortHandle;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::loopback::{self, Error};
use crate::process::temp_dir;
use crate::tools::run_tool_in;

/// Accepts connections until it is dropped.
struct Server(AbortHandle);

impl Server {
    /// Also gives its URL.
    fn start<F>(handle: impl Fn(TcpStream) -> F + Send + 'static) -> (Self, String)
    where
        F: Future<Output = Result<(), Error>> + Send + 'static,
    {
        let (listener, url) = loopback::listen();
        let task = loopback::background().spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(handle(client));
            }
        });
        (Self(task.abort_handle()), url)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// A proxy that takes CONNECT, and only to loopback.
pub struct HttpProxy {
    pub url: String,
    targets: Arc<Mutex<Vec<String>>>,
    _server: Server,
}

impl HttpProxy {
    pub fn start() -> Self {
        let targets = Arc::<Mutex<Vec<String>>>::default();
        let log = targets.clone();
        let (server, url) = Server::start(move |client| tunnel(client, log.clone()));
        Self {
            url,
            targets,
            _server: server,
        }
    }

    /// The host and port of each tunnel that was asked for.
    pub fn targets(&self) -> Vec<String> {
        self.targets.lock().clone()
    }
}

async fn tunnel(client: TcpStream, log: Arc<Mutex<Vec<String>>>) -> Result<(), Error> {
    let (mut client, mut head) = (BufReader::new(client), String::new());
    while !head.ends_with("\r\n\r\n") && client.read_line(&mut head).await? > 0 {}
    let target = head.split(' ').nth(1).ok_or("no request line")?;
    log.lock().push(target.to_owned());
    let port = target.strip_prefix("127.0.0.1:").ok_or("not loopback")?;
    let mut server = TcpStream::connect(("127.0.0.1", port.parse()?)).await?;
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
    copy_bidirectional(&mut client, &mut server).await?;
    Ok(())
}

/// TLS in front of a plain server, with a certificate that no system trusts.
pub struct TlsFront {
    pub url: String,
    /// The file with the certificate.
    pub authority: PathBuf,
    _server: (Server, TempDir),
}

impl TlsFront {
    pub async fn start(plain_url: &str) -> Self {
        let dir = temp_dir("tls");
        let make = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=lab -config /dev/null \
                    -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
        let args: Vec<_> = make.split_whitespace().collect();
        run_tool_in(dir.path(), "openssl", &args, "")
            .await
            .succeeded();
        let authority = dir.path().join("cert.pem");
        let certificate = CertificateDer::from_pem_file(&authority).expect("a certificate");
        let key = PrivateKeyDer::from_pem_file(dir.path().join("key.pem")).expect("a key");
        let config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into());
        let config = config
            .with_safe_default_protocol_versions()
            .expect("a version of TLS");
        let config = config.with_no_client_auth();
        let config = config.with_single_cert(vec![certificate], key);
        let acceptor = TlsAcceptor::from(Arc::new(config.expect("a key that fits")));
        let address = plain_url.trim_start_matches("http://").to_owned();
        let (server, url) = Server::start(move |client| {
            let (accepted, address) = (acceptor.accept(client), address.clone());
            async move {
                let mut client = accepted.await?;
                copy_bidirectional(&mut client, &mut TcpStream::connect(address).await?).await?;
                Ok(())
            }
        });
        Self {
            url: url.replace("http:", "https:"),
            authority,
            _server: (server, dir),
        }
    }
}
