//! Hashes of strings and files, UUIDs, bcrypt and RSA.

use md5::Md5;
use rsa::pkcs1::DecodeRsaPrivateKey;
use rsa::pkcs8::DecodePrivateKey;
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};
use uuid::Uuid;

use super::encoding::{from_base64, to_base64, utf8};
use super::filesystem::{file_function, read};
use super::signature::{number, string};
use super::{Call, Function, Kind, Purity};
use crate::{Error, ErrorKind, Result, Value};

const DEFAULT_COST: i64 = 10;
/// Each step doubles the work, and this one takes seconds.
const HIGHEST_COST: i64 = 16;

macro_rules! hash {
    ($name:literal, $what:literal, $hash:ty, $encode:ident) => {
        Function::text($name, concat!("Gives a string's ", $what, "."), |call| {
            Ok($encode(<$hash>::digest(call.str(0))))
        })
    };
    (file $name:literal, $what:literal, $hash:ty, $encode:ident) => {
        file_function($name, concat!("Gives a file's ", $what, "."), |call| {
            Ok($encode(<$hash>::digest(read(call.host, call.str(0))?)))
        })
    };
}

pub(super) const FUNCTIONS: &[Function] = &[
    hash!("md5", "MD5 hash in hexadecimal", Md5, to_hex),
    hash!("sha1", "SHA-1 hash in hexadecimal", Sha1, to_hex),
    hash!("sha256", "SHA-256 hash in hexadecimal", Sha256, to_hex),
    hash!("sha512", "SHA-512 hash in hexadecimal", Sha512, to_hex),
    hash!("base64sha256", "SHA-256 hash in Base64", Sha256, to_base64),
    hash!("base64sha512", "SHA-512 hash in Base64", Sha512, to_base64),
    hash!(file "filemd5", "MD5 hash in hexadecimal", Md5, to_hex),
    hash!(file "filesha1", "SHA-1 hash in hexadecimal", Sha1, to_hex),
    hash!(file "filesha256", "SHA-256 hash in hexadecimal", Sha256, to_hex),
    hash!(file "filesha512", "SHA-512 hash in hexadecimal", Sha512, to_hex),
    hash!(file "filebase64sha256", "SHA-256 hash in Base64", Sha256, to_base64),
    hash!(file "filebase64sha512", "SHA-512 hash in Base64", Sha512, to_base64),
    Function::new("uuid", "Gives a new random UUID.", &[], Kind::String, |_| {
        Ok(Uuid::new_v4().to_string().into())
    })
    .purity(Purity::AtApply),
    Function::new(
        "uuidv5",
        "Gives the UUID of a name in a namespace: dns, url, oid, x500 or another UUID.",
        &[string("namespace"), string("name")],
        Kind::String,
        uuidv5,
    ),
    Function::new(
        "bcrypt",
        "Hashes a password with bcrypt and a random salt.",
        &[string("str"), number("cost").optional()],
        Kind::String,
        bcrypt,
    )
    .purity(Purity::AtApply),
    Function::new(
        "rsadecrypt",
        "Decrypts Base64 ciphertext with an RSA private key, using PKCS #1 v1.5 padding.",
        &[string("ciphertext"), string("private_key")],
        Kind::String,
        rsadecrypt,
    ),
];

fn to_hex(bytes: impl AsRef<[u8]>) -> Value {
    hex::encode(bytes).into()
}

fn uuidv5(call: &Call<'_>) -> Result<Value> {
    let namespace = match call.str(0) {
        "dns" => Uuid::NAMESPACE_DNS,
        "url" => Uuid::NAMESPACE_URL,
        "oid" => Uuid::NAMESPACE_OID,
        "x500" => Uuid::NAMESPACE_X500,
        other => Uuid::try_parse(other)
            .map_err(|_| Error::invalid("a namespace is dns, url, oid, x500 or a UUID").at(0))?,
    };
    let hash = Sha1::new().chain_update(namespace).chain_update(call.str(1)).finalize();
    Ok(uuid::Builder::from_sha1_bytes(std::array::from_fn(|i| hash[i]))
        .into_uuid()
        .to_string()
        .into())
}

fn bcrypt(call: &Call<'_>) -> Result<Value> {
    let cost = match call.get(1).map(|_| call.int(1)).transpose()? {
        None | Some(..4) => DEFAULT_COST,
        Some(cost @ ..=HIGHEST_COST) => cost,
        Some(..=31) => {
            let message = format!("a cost above {HIGHEST_COST} would take too long");
            return Err(Error::new(ErrorKind::Limit, message).at(1));
        }
        Some(_) => return Err(Error::invalid("the cost must be from 4 to 31").at(1)),
    };
    if call.str(0).len() > 72 {
        return Err(Error::invalid("a password may have at most 72 bytes").at(0));
    }
    let hash = bcrypt::hash_with_result(call.str(0), cost as u32);
    let hash = hash.map_err(|error| Error::invalid(error.to_string()))?;
    Ok(hash.format_for_version(bcrypt::Version::TwoA).into())
}

fn rsadecrypt(call: &Call<'_>) -> Result<Value> {
    let (ciphertext, pem) = (from_base64(call.str(0))?, call.str(1).trim());
    let openssh = || ssh_key::PrivateKey::from_openssh(pem).ok()?.key_data().rsa()?.try_into().ok();
    let key = (rsa::PrivateKey::from_pkcs1_pem(pem).ok())
        .or_else(|| rsa::PrivateKey::from_pkcs8_pem(pem).ok())
        .or_else(openssh)
        .ok_or_else(|| Error::invalid("this is not an unencrypted RSA private key in PEM").at(1))?;
    let plain = key.decrypt(rsa::Pkcs1v15Encrypt, &ciphertext);
    utf8(plain.map_err(|_| Error::invalid("this key does not decrypt the ciphertext").at(0))?)
}
