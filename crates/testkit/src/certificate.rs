//! A server certificate from an authority that exists for one test.

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

/// Each part is PEM.
pub struct Certificate {
    pub authority: String,
    pub pem: String,
    pub key: String,
}

impl Certificate {
    pub fn for_localhost() -> Self {
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.distinguished_name.push(DnType::CommonName, "test authority");
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
        let key = KeyPair::generate().unwrap();
        let signed = CertificateParams::new(["localhost".into()]).unwrap().signed_by(&key, &authority);
        Self { authority: authority.pem(), pem: signed.unwrap().pem(), key: key.serialize_pem() }
    }

    /// Writes `authority.crt`, `server.crt` and `server.key`.
    pub fn write_into(&self, folder: &std::path::Path) {
        for (name, text) in
            [("authority.crt", &self.authority), ("server.crt", &self.pem), ("server.key", &self.key)]
        {
            std::fs::write(folder.join(name), text).unwrap();
        }
    }
}
