//! Checks the OpenPGP signature on a release's list of checksums.

use pgp::{
    composed::{Deserializable, DetachedSignature, SignedPublicKey},
    packet::SignatureType,
    types::KeyDetails,
};

/// The ID of the key among `armored_keys` that signed `document`, or why there is none.
///
/// The keys come from the registry, which is what vouches for them. As with the peers, a key that
/// has expired still counts: releases outlive their keys.
pub(crate) fn signer(
    document: &[u8],
    signature: &[u8],
    armored_keys: &[&str],
) -> Result<String, &'static str> {
    let (signatures, _) = DetachedSignature::from_reader_many(signature)
        .map_err(|_| "its signature is unreadable")?;
    let signatures: Vec<_> = signatures.map_while(Result::ok).collect();
    let rings = armored_keys.iter().flat_map(|armor| SignedPublicKey::from_string_many(armor));
    let keys: Vec<_> = rings.flat_map(|(keys, _)| keys.map_while(Result::ok)).collect();
    if keys.is_empty() {
        return Err("the registry gives no usable signing key");
    }
    let signed = |key: &&SignedPublicKey| {
        signatures.iter().any(|signature| made_by(signature, key, document))
    };
    let key =
        keys.iter().find(signed).ok_or("its signature matches none of the registry's keys")?;
    if !key.details.revocation_signatures.is_empty() {
        return Err("its signing key has been revoked");
    }
    Ok(key.legacy_key_id().to_string().to_uppercase())
}

fn made_by(signature: &DetachedSignature, key: &SignedPublicKey, document: &[u8]) -> bool {
    let mut subkeys = key.public_subkeys.iter().filter(|subkey| {
        subkey.signatures.iter().all(|other| other.typ() != Some(SignatureType::SubkeyRevocation))
    });
    signature.verify(&key.primary_key, document).is_ok()
        || subkeys.any(|subkey| signature.verify(&subkey.key, document).is_ok())
}
