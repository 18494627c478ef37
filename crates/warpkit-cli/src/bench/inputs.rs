//! Random inputs, by the same formulas as in `bench/peers`.

use rayon::prelude::*;
use std::{any::Any, collections::HashMap, f32::consts::TAU, rc::Rc};
use warpkit::{Result, prelude::*};

const FIRST_SEED: u32 = 1;

/// An item that can be drawn at random: uniform bits for integers, standard normal for floats.
pub trait Random: Item + Send + Sync + 'static {
    fn from_uniform(bits: u64) -> Self;
}

macro_rules! uniform {
    ($($integer:ty),*) => {$(
        impl Random for $integer {
            fn from_uniform(bits: u64) -> Self {
                bits as Self
            }
        }
    )*};
}
uniform!(u8, u32, u64);

impl Random for f32 {
    /// The Box-Muller transform.
    fn from_uniform(bits: u64) -> Self {
        let fraction = |numerator: u64| numerator as f32 / (1u64 << 32) as f32;
        let radius = (-2.0 * fraction((bits >> 32) + 1).ln()).sqrt();
        radius * (TAU * fraction(bits & 0xffff_ffff)).cos()
    }
}

/// SplitMix64, which can be evaluated at any position.
#[device]
pub fn random_bits(seed: u32, index: usize) -> u64 {
    let bits = (u64::from(seed) << 32)
        .wrapping_add(index as u64)
        .wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// The same items on the device, for the call, and on the host, for the check.
pub struct Input<T> {
    pub device: Buffer<T>,
    pub host: Vec<T>,
}

/// Makes inputs, and shares them among consecutive cases.
pub struct Inputs {
    device: Device,
    /// All of one type and length, which bounds the memory that they hold.
    by_seed: HashMap<u32, Rc<dyn Any>>,
}

impl Inputs {
    pub fn new(device: Device) -> Self {
        Self {
            device,
            by_seed: HashMap::new(),
        }
    }

    pub fn random<T: Random>(&mut self, len: usize) -> Result<Rc<Input<T>>> {
        self.seeded(len, FIRST_SEED)
    }

    /// For a case that needs several independent inputs.
    pub fn seeded<T: Random>(&mut self, len: usize, seed: u32) -> Result<Rc<Input<T>>> {
        self.by_seed.retain(|_, kept| {
            kept.downcast_ref::<Input<T>>()
                .is_some_and(|kept| kept.host.len() == len)
        });
        if let Some(kept) = self
            .by_seed
            .get(&seed)
            .and_then(|kept| Rc::clone(kept).downcast().ok())
        {
            return Ok(kept);
        }
        let item = |index| T::from_uniform(random_bits(seed, index));
        let host: Vec<T> = (0..len).into_par_iter().map(item).collect();
        let input = Rc::new(Input {
            device: self.device.upload(&host)?,
            host,
        });
        self.by_seed.insert(seed, input.clone());
        Ok(input)
    }

    /// Changes the first item of the next such input on the device alone, so that outputs go wrong.
    #[cfg(test)]
    pub fn corrupt<T: Random>(&mut self, len: usize, first: T) {
        let host = self.random::<T>(len).unwrap().host.clone();
        let mut device = self.device.upload(&host).unwrap();
        device.slice_mut(..1).write(&[first]).unwrap();
        self.by_seed
            .insert(FIRST_SEED, Rc::new(Input { device, host }));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_are_standard_normal() {
        let input = Inputs::new(Device::cpu()).random::<f32>(50_000).unwrap();
        let moment = |power| input.host.iter().map(|item| item.powi(power)).sum::<f32>() / 50_000.0;
        assert!(moment(1).abs() < 0.02);
        assert!((moment(2) - 1.0).abs() < 0.03);
        assert!((moment(4) - 3.0).abs() < 0.2);
    }

    #[test]
    fn only_equal_requests_share_an_input() {
        let mut inputs = Inputs::new(Device::cpu());
        let first = inputs.random::<u32>(8).unwrap();
        assert_ne!(inputs.seeded::<u32>(8, 2).unwrap().host, first.host);
        assert!(Rc::ptr_eq(&inputs.random(8).unwrap(), &first));
        assert_eq!(inputs.random::<u32>(9).unwrap().host.len(), 9);
    }
}
