//! A stored password: Argon2id, or one of mosquitto's two kinds. No message quotes any of it.

use std::num::NonZeroU32;

use anyhow::{Context, Result, anyhow, bail, ensure};
use argon2::{Algorithm, Argon2, Params, Version};
use base64ct::{Base64Unpadded, Encoding};
use ring::rand::{SecureRandom, SystemRandom};
use ring::{digest, pbkdf2};
use subtle::ConstantTimeEq;

const NEW_KIB: u32 = Params::DEFAULT_M_COST;
const NEW_PASSES: u32 = Params::DEFAULT_T_COST;
const MOST_ROUNDS: u32 = 2_000_000;
const MOST_KIB: u32 = 256 << 10;
/// Argon2's memory times its passes, which is what its time follows.
const MOST_KIB_PASSED: u64 = 2 << 20;
const MOST_LANES: u32 = 64;
const DAMAGED: &str = "the hash is cut short or damaged; set the password again";

/// All that decides how long a hash takes.
#[derive(Clone, Copy, PartialEq)]
pub enum Cost {
    Sha512,
    Pbkdf2 { rounds: NonZeroU32 },
    Argon2id { kib: u32, passes: u32, lanes: u32 },
}

impl Cost {
    /// It fails only for want of memory.
    fn derive(self, password: &[u8], salt: &[u8], out: &mut [u8]) -> Result<(), argon2::Error> {
        match self {
            Self::Sha512 => {
                let salted = [password, salt].concat();
                out.copy_from_slice(digest::digest(&digest::SHA512, &salted).as_ref());
            }
            Self::Pbkdf2 { rounds } => {
                pbkdf2::derive(pbkdf2::PBKDF2_HMAC_SHA512, rounds, salt, password, out);
            }
            Self::Argon2id { kib, passes, lanes } => {
                let params = Params::new(kib, passes, lanes, None)?;
                Argon2::new(Algorithm::Argon2id, Version::V0x13, params)
                    .hash_password_into(password, salt, out)?;
            }
        }
        Ok(())
    }

    /// Does the work of checking a password, and checks nothing.
    pub fn spend(self, password: &[u8]) -> Result<(), argon2::Error> {
        self.derive(password, &[0; 16], std::hint::black_box(&mut [0; 64]))
    }

    fn of_pbkdf2(rounds: &str) -> Result<Self> {
        let rounds: NonZeroU32 = rounds.parse().ok().context(DAMAGED)?;
        ensure!(rounds.get() <= MOST_ROUNDS, "the hash has over {MOST_ROUNDS} rounds");
        Ok(Self::Pbkdf2 { rounds })
    }

    fn of_argon2id(list: &str) -> Result<Self> {
        let number = |key| {
            let value = list.split(',').find_map(|item| item.strip_prefix(key));
            value.and_then(|value| value.parse::<u32>().ok()).context(DAMAGED)
        };
        let (kib, passes, lanes) = (number("m=")?, number("t=")?, number("p=")?);
        ensure!(list.split(',').count() == 3, "the hash has parameters other than m, t and p");
        ensure!(kib <= MOST_KIB, "the hash needs too much memory: m may be up to {MOST_KIB}");
        ensure!(lanes <= MOST_LANES, "the hash has too many lanes: p may be up to {MOST_LANES}");
        ensure!(
            u64::from(kib) * u64::from(passes) <= MOST_KIB_PASSED,
            "the hash takes too long: m times t may be up to {MOST_KIB_PASSED}"
        );
        Params::new(kib, passes, lanes, None).ok().context(DAMAGED)?;
        Ok(Self::Argon2id { kib, passes, lanes })
    }
}

#[derive(PartialEq)]
pub struct Hash {
    pub cost: Cost,
    salt: Vec<u8>,
    digest: Vec<u8>,
}

impl Hash {
    /// Whether a field has the `$KIND$` with which hashes start, of whatever kind.
    pub fn is_one(field: &str) -> bool {
        let kind = field.strip_prefix('$').and_then(|rest| rest.split_once('$'));
        kind.is_some_and(|(kind, _)| kind.bytes().all(|byte| byte.is_ascii_alphanumeric()))
    }

    pub fn parse(field: &str) -> Result<Self> {
        ensure!(!field.is_empty(), "there is no hash after the colon");
        ensure!(
            Self::is_one(field),
            "the password is plain text; hash the file with `rungmq passwd -U`"
        );
        let (cost, salt, digest) = match field.split('$').skip(1).collect::<Vec<_>>()[..] {
            ["6", salt, digest] => (Cost::Sha512, salt, digest),
            ["7", rounds, salt, digest] => (Cost::of_pbkdf2(rounds)?, salt, digest),
            ["argon2id", "v=19", list, salt, digest] => (Cost::of_argon2id(list)?, salt, digest),
            ["6" | "7", ..] | ["argon2id", "v=19", ..] => bail!(DAMAGED),
            _ => bail!("the hash is not $argon2id$v=19, $7$ or $6$; set the password again"),
        };
        let decode = |text: &str| Base64Unpadded::decode_vec(text.trim_end_matches('=')).ok();
        let (salt, digest) = decode(salt).zip(decode(digest)).context(DAMAGED)?;
        let shortest = if matches!(cost, Cost::Argon2id { .. }) { 16 } else { 64 };
        ensure!((8..=64).contains(&salt.len()) && (shortest..=64).contains(&digest.len()), DAMAGED);
        Ok(Self { cost, salt, digest })
    }

    pub fn matches(&self, password: &[u8]) -> Result<bool, argon2::Error> {
        let mut digest = vec![0; self.digest.len()];
        self.cost.derive(password, &self.salt, &mut digest)?;
        Ok(digest.ct_eq(&self.digest).into())
    }
}

/// The field for a new password.
pub fn encode(password: &[u8]) -> Result<String> {
    let (salt, mut digest) = (random::<16>()?, [0; 32]);
    let cost = Cost::Argon2id { kib: NEW_KIB, passes: NEW_PASSES, lanes: 1 };
    cost.derive(password, &salt, &mut digest).map_err(|error| anyhow!("cannot hash: {error}"))?;
    let [salt, digest] = [&salt[..], &digest].map(Base64Unpadded::encode_string);
    Ok(format!("$argon2id$v=19$m={NEW_KIB},t={NEW_PASSES},p=1${salt}${digest}"))
}

pub fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    let filled = SystemRandom::new().fill(&mut bytes);
    filled.ok().context("the system gives no random numbers")?;
    Ok(bytes)
}
