//! The one HTTP client for AWS, which is the SDK's own but for `AWS_CA_BUNDLE`.

use std::error::Error;
use std::path::Path;

use aws_sdk_batch::config::{RuntimeComponents, SharedHttpClient};
use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;
use aws_smithy_http_client::tls::{Provider, TlsContext, TrustStore};
use aws_smithy_http_client::{Builder, Connector};
use rustls::RootCertStore;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use super::ConnectError;

pub(super) fn client() -> Result<SharedHttpClient, ConnectError> {
    let bundle = std::env::var_os("AWS_CA_BUNDLE").filter(|path| !path.is_empty());
    let trust = bundle.map(|path| {
        trusting(path.as_ref()).map_err(|problem| ConnectError::BadCaBundle {
            path: path.display().to_string(),
            problem: problem.to_string(),
        })
    });
    let trust = trust.transpose()?.unwrap_or_default();
    Ok(
        Builder::new().build_with_connector_fn(move |settings, components| {
            let mut connector = Connector::builder()
                .tls_provider(Provider::Rustls(CryptoMode::AwsLc))
                .tls_context(trust.clone())
                .proxy_config(ProxyConfig::from_env());
            connector
                .set_connector_settings(settings.cloned())
                .set_sleep_impl(components.and_then(RuntimeComponents::sleep_impl));
            connector.build()
        }),
    )
}

/// The system's authorities and the bundle's. The SDK would panic at a bad certificate.
fn trusting(bundle: &Path) -> Result<TlsContext, Box<dyn Error>> {
    let (pem, mut roots) = (std::fs::read(bundle)?, RootCertStore::empty());
    for certificate in CertificateDer::pem_slice_iter(&pem) {
        roots.add(certificate?)?;
    }
    if roots.is_empty() {
        return Err("it holds no certificate".into());
    }
    let trust = TrustStore::default().with_pem_certificate(pem);
    Ok(TlsContext::builder().with_trust_store(trust).build()?)
}
