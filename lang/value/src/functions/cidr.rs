//! Functions on IP networks.

use std::fmt;
use std::net::{Ipv4Addr, Ipv6Addr};

use dashu_int::IBig;

use super::call::string_list;
use super::signature::{number, string};
use super::{Call, Function, Kind, Peer};
use crate::{Error, Result, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(
        "cidrhost",
        "Gives the address of a numbered host in a network. Negative numbers count from its end.",
        &[string("prefix"), number("hostnum")],
        Kind::String,
        cidrhost,
    ),
    Function::new(
        "cidrnetmask",
        "Gives the dotted mask of an IPv4 network.",
        &[string("prefix")],
        Kind::String,
        |call| match Network::argument(call, 0)? {
            network if network.bits == 32 => Ok(network.address(!network.host_mask()).into()),
            _ => Err(Error::invalid("only an IPv4 network has a netmask").at(0)),
        },
    ),
    Function::new(
        "cidrsubnet",
        "Gives a numbered subnet whose prefix is longer by some bits.",
        &[string("prefix"), number("newbits"), number("netnum")],
        Kind::String,
        cidrsubnet,
    ),
    Function::new(
        "cidrsubnets",
        "Lays out consecutive subnets, each with a prefix longer by the given bits.",
        &[string("prefix"), number("newbits").repeated()],
        Kind::STRINGS,
        cidrsubnets,
    ),
    Function::new(
        "cidrcontains",
        "Tells whether a network holds an address or another network.",
        &[string("prefix"), string("address_or_prefix")],
        Kind::Bool,
        cidrcontains,
    )
    .only(Peer::OpenTofu),
];

#[derive(Clone, Copy)]
struct Network {
    first: u128,
    /// The length of the prefix.
    length: u32,
    /// The length of an address: 32 or 128.
    bits: u32,
}

impl Network {
    fn argument(call: &Call<'_>, index: usize) -> Result<Self> {
        let text = call.str(index);
        let network = text.split_once('/').and_then(|(address, length)| {
            let single = Self::single(address)?;
            let length = decimal(length).filter(|&length| length <= single.bits)?;
            let network = Self { length, ..single };
            Some(Self { first: single.first & !network.host_mask(), ..network })
        });
        let message = || format!("{text:?} is not a network in CIDR form, such as \"10.0.0.0/16\"");
        network.ok_or_else(|| Error::invalid(message()).at(index))
    }

    /// The network of one address. As in the peers, leading zeros are decimal.
    fn single(address: &str) -> Option<Self> {
        if address.contains(':') {
            let first = address.parse::<Ipv6Addr>().ok()?.to_bits();
            return Some(Self { first, length: 128, bits: 128 });
        }
        let octets = address.split('.').map(decimal).collect::<Option<Vec<u8>>>()?;
        Some(Self {
            first: u32::from_be_bytes(octets.try_into().ok()?).into(),
            length: 32,
            bits: 32,
        })
    }

    fn host_mask(self) -> u128 {
        u128::MAX.checked_shr(128 - (self.bits - self.length)).unwrap_or(0)
    }

    fn last(self) -> u128 {
        self.first | self.host_mask()
    }

    fn address(self, address: u128) -> String {
        match self.bits {
            32 => Ipv4Addr::from_bits(address as u32).to_string(),
            _ => Ipv6Addr::from_bits(address).to_string(),
        }
    }

    /// The first subnet whose prefix is longer by the argument at `index`.
    fn first_subnet(self, call: &Call<'_>, index: usize) -> Result<Self> {
        let (more, room) = (call.count(index)?, self.bits - self.length);
        if more > room as usize {
            let message = format!("{self} can be extended by at most {room} bits, not {more}");
            return Err(Error::invalid(message).at(index));
        }
        Ok(Self { length: self.length + more as u32, ..self })
    }
}

impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.address(self.first), self.length)
    }
}

fn decimal<T: std::str::FromStr>(digits: &str) -> Option<T> {
    digits.parse().ok().filter(|_| !digits.starts_with('+'))
}

fn whole(call: &Call<'_>, index: usize) -> Result<IBig> {
    call.number(index)
        .to_integer()
        .ok_or_else(|| Error::invalid("a whole number is required").at(index))
}

fn cidrhost(call: &Call<'_>) -> Result<Value> {
    let (network, number) = (Network::argument(call, 0)?, whole(call, 1)?);
    let offset =
        if number < IBig::ZERO { &number + network.host_mask() + 1u8 } else { number.clone() };
    let offset = u128::try_from(offset).ok().filter(|&offset| offset <= network.host_mask());
    let absent = || Error::invalid(format!("{network} has no host numbered {number}")).at(1);
    Ok(network.address(network.first | offset.ok_or_else(absent)?).into())
}

fn cidrsubnet(call: &Call<'_>) -> Result<Value> {
    let (network, number) = (Network::argument(call, 0)?, whole(call, 2)?);
    let subnet = network.first_subnet(call, 1)?;
    let offset = u128::try_from(&number << (subnet.bits - subnet.length) as usize).ok();
    let offset = offset.filter(|&offset| offset <= network.host_mask()).ok_or_else(|| {
        Error::invalid(format!("{network} has no /{} subnet numbered {number}", subnet.length))
            .at(2)
    })?;
    Ok(Network { first: network.first | offset, ..subnet }.to_string().into())
}

fn cidrsubnets(call: &Call<'_>) -> Result<Value> {
    let network = Network::argument(call, 0)?;
    let mut free = Some(network.first);
    let subnets = (1..call.len()).map(|index| {
        let shape = network.first_subnet(call, index)?;
        if shape.length == network.length {
            return Err(
                Error::invalid("a subnet's prefix must be longer by at least a bit").at(index)
            );
        }
        let aligned = free.and_then(|free| free.checked_next_multiple_of(shape.host_mask() + 1));
        let first = aligned.filter(|&first| first <= network.last()).ok_or_else(|| {
            Error::invalid(format!("{network} has no room left for a /{}", shape.length)).at(index)
        })?;
        let subnet = Network { first, ..shape };
        free = subnet.last().checked_add(1);
        Ok(subnet.to_string())
    });
    Ok(string_list(subnets.collect::<Result<Vec<_>>>()?))
}

fn cidrcontains(call: &Call<'_>) -> Result<Value> {
    let outer = Network::argument(call, 0)?;
    let inner = Network::single(call.str(1)).map_or_else(|| Network::argument(call, 1), Ok)?;
    if inner.bits != outer.bits {
        return Err(Error::invalid("IPv4 and IPv6 cannot be compared").at(1));
    }
    Ok((outer.first <= inner.first && inner.last() <= outer.last()).into())
}
