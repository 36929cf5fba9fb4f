//! Functions that encode and decode text: Base64, gzip, URLs, JSON and character sets.

use std::io::{Read, Write};

use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use base64::{Engine, alphabet};
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};
use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::DeflateEncoder;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::signature::{param, string};
use super::{Call, Function, Kind, Peer};
use crate::{Error, ErrorKind, Result, Type, Value, limits};

/// Like Go's, it ignores stray bits in the last character.
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
);

const ESCAPED_IN_QUERY: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b' ');

pub(super) const FUNCTIONS: &[Function] = &[
    Function::text("base64encode", "Encodes a string's UTF-8 bytes as Base64.", |call| {
        Ok(to_base64(call.str(0)))
    }),
    Function::text("base64decode", "Decodes Base64 that holds UTF-8 text.", |call| {
        utf8(from_base64(call.str(0))?)
    }),
    Function::text(
        "base64gzip",
        "Compresses a string with gzip and encodes it as Base64.",
        |call| {
            gzip(call.str(0).as_bytes())
                .map(to_base64)
                .map_err(|error| Error::invalid(error.to_string()))
        },
    ),
    Function::text("base64gunzip", "Decodes Base64 and decompresses it with gzip.", gunzip)
        .only(Peer::OpenTofu),
    Function::text("urlencode", "Escapes a string for use in a URL's query.", |call| {
        Ok(utf8_percent_encode(call.str(0), ESCAPED_IN_QUERY).to_string().replace(' ', "+").into())
    }),
    Function::text("urldecode", "Undoes the escapes of a URL's query.", urldecode)
        .only(Peer::OpenTofu),
    Function::new(
        "jsonencode",
        "Writes a value as JSON.",
        &[param("value", Kind::Any).or_null()],
        Kind::String,
        |call| call[0].to_json().map(Value::from).map_err(|error| error.at(0)),
    )
    .infer(|call| {
        let opening = match call[0].ty() {
            _ if !call[0].is_not_null() => "",
            Type::String => "\"",
            ty if ty.is_mapping() => "{",
            ty if ty.is_sequence() || ty.is_set() => "[",
            _ => "",
        };
        Ok(call.unknown(Type::String).refine(|unknown| unknown.prefix = opening.into()))
    }),
    Function::new("jsondecode", "Reads JSON into a value.", &[string("str")], Kind::Any, |call| {
        Value::from_json(call.str(0)).map_err(|error| error.at(0))
    }),
    Function::new(
        "textencodebase64",
        "Encodes a string in an IANA character set, and the bytes as Base64.",
        &[string("str"), string("encoding")],
        Kind::String,
        |call| {
            let unfit = || Error::invalid("the encoding lacks a character of this string").at(0);
            Charset::named(call.str(1))?.encode(call.str(0)).map(to_base64).ok_or_else(unfit)
        },
    ),
    Function::new(
        "textdecodebase64",
        "Decodes Base64 that holds text in an IANA character set.",
        &[string("str"), string("encoding")],
        Kind::String,
        |call| {
            let text = Charset::named(call.str(1))?.decode(&from_base64(call.str(0))?);
            if text.contains(char::REPLACEMENT_CHARACTER) {
                return Err(Error::invalid("these bytes are not text in that encoding").at(0));
            }
            Ok(text.into())
        },
    ),
];

pub(super) fn to_base64(bytes: impl AsRef<[u8]>) -> Value {
    BASE64.encode(bytes).into()
}

/// Decodes the first argument.
pub(super) fn from_base64(text: &str) -> Result<Vec<u8>> {
    let decoded = BASE64.decode(text.replace(['\r', '\n'], ""));
    decoded.map_err(|_| Error::invalid("this string is not valid Base64").at(0))
}

pub(super) fn utf8(bytes: Vec<u8>) -> Result<Value> {
    let text = String::from_utf8(bytes);
    text.map(Value::from).map_err(|_| Error::invalid("the result is not UTF-8 text").at(0))
}

/// Frames the data as Go does: no time or system in the header, a flush, then an empty last block.
fn gzip(data: &[u8]) -> std::io::Result<Vec<u8>> {
    // The library never refers back to its first byte, and Go does. So one goes first that no
    // UTF-8 text can match, and what it was compressed to is dropped.
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::new(7));
    encoder.write_all(&[0xff])?;
    encoder.flush()?;
    *encoder.get_mut() = vec![0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
    encoder.write_all(data)?;
    let mut out = encoder.flush_finish()?;
    let mut checksum = flate2::Crc::new();
    checksum.update(data);
    if data.is_empty() {
        // Go flushes even when there is nothing to flush.
        out.extend([0, 0, 0, 0xff, 0xff]);
    }
    out.extend([1, 0, 0, 0xff, 0xff]);
    out.extend([checksum.sum(), checksum.amount()].into_iter().flat_map(u32::to_le_bytes));
    Ok(out)
}

fn gunzip(call: &Call<'_>) -> Result<Value> {
    let (packed, mut data) = (from_base64(call.str(0))?, Vec::new());
    let mut reader = MultiGzDecoder::new(&packed[..]).take(limits::MAX_STRING as u64 + 1);
    reader.read_to_end(&mut data).map_err(|_| Error::invalid("this is not gzip data").at(0))?;
    limits::check_string(data.len())?;
    utf8(data)
}

fn urldecode(call: &Call<'_>) -> Result<Value> {
    let is_escape = |after: &str| after.get(..2).is_some_and(|digits| hex::decode(digits).is_ok());
    if !call.str(0).split('%').skip(1).all(is_escape) {
        return Err(Error::invalid("a % must be followed by two hexadecimal digits").at(0));
    }
    Ok(percent_decode_str(&call.str(0).replace('+', " ")).decode_utf8_lossy().as_ref().into())
}

/// `encoding_rs` follows the web, which reads Latin-1 and ASCII as Windows-1252 and never writes
/// UTF-16.
enum Charset {
    /// The code points up to this one, a byte each.
    Bytes(u8),
    Utf16 {
        encoding: &'static Encoding,
        marked: bool,
    },
    Other(&'static Encoding),
}

impl Charset {
    fn named(name: &str) -> Result<Self> {
        let label = name.to_ascii_lowercase();
        let is_iana = !matches!(label.as_str(), "utf8" | "ascii" | "cp1252" | "sjis" | "unicode");
        let encoding = Encoding::for_label_no_replacement(label.as_bytes()).filter(|_| is_iana);
        // The peers also know code pages and aliases that the web does not.
        let plausible = ["ibm", "cs", "cp4", "cp8"].iter().any(|start| label.starts_with(start));
        let kind = if plausible { ErrorKind::Limit } else { ErrorKind::Invalid };
        let unknown = || Error::new(kind, "this is not a supported IANA encoding").at(1);
        Ok(match encoding.ok_or_else(unknown)? {
            _ if label == "utf-16" => Self::Utf16 { encoding: UTF_16BE, marked: true },
            _ if label == "us-ascii" => Self::Bytes(0x7f),
            encoding if encoding == WINDOWS_1252 && !label.ends_with("1252") => Self::Bytes(0xff),
            encoding if [UTF_16BE, UTF_16LE].contains(&encoding) => {
                Self::Utf16 { encoding, marked: false }
            }
            encoding => Self::Other(encoding),
        })
    }

    fn encode(&self, text: &str) -> Option<Vec<u8>> {
        match *self {
            Self::Bytes(last) => {
                text.chars().map(|c| u8::try_from(c).ok().filter(|byte| *byte <= last)).collect()
            }
            Self::Utf16 { encoding, marked } => {
                let bytes = if encoding == UTF_16BE { u16::to_be_bytes } else { u16::to_le_bytes };
                let mark = marked.then_some(0xfeff);
                Some(mark.into_iter().chain(text.encode_utf16()).flat_map(bytes).collect())
            }
            Self::Other(encoding) => {
                let (bytes, _, lossy) = encoding.encode(text);
                (!lossy).then(|| bytes.into_owned())
            }
        }
    }

    /// Bytes that mean nothing become U+FFFD.
    fn decode(&self, bytes: &[u8]) -> String {
        match *self {
            Self::Bytes(last) => {
                let decode = |&byte| if byte <= last { char::from(byte) } else { '\u{fffd}' };
                bytes.iter().map(decode).collect()
            }
            Self::Utf16 { encoding, marked: true } => encoding.decode(bytes).0.into_owned(),
            // The web fills the gaps of single-byte sets with control characters.
            Self::Other(encoding) if encoding.is_single_byte() => {
                let text = encoding.decode_without_bom_handling(bytes).0;
                text.replace(|c| matches!(c, '\u{80}'..='\u{9f}'), "\u{fffd}")
            }
            Self::Utf16 { encoding, .. } | Self::Other(encoding) => {
                encoding.decode_without_bom_handling(bytes).0.into_owned()
            }
        }
    }
}
