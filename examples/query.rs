//! A filter, a join and a group-by over columns, checked against a plain version:
//!
//! ```sql
//! SELECT region, COUNT(*), SUM(cents) FROM orders JOIN stores USING (customer)
//! WHERE cents >= :least GROUP BY region ORDER BY region
//! ```

#[cfg(test)]
mod common;

use std::collections::{BTreeMap, HashMap};
use warpkit::{Result, prelude::*, random::Rng};

struct Orders {
    customer: Buffer<u32>,
    cents: Buffer<u32>,
}

/// A customer may have any number of stores.
struct Stores {
    customer: Buffer<u32>,
    region: Buffer<u16>,
}

/// A region, with its number of rows and their total.
type Group = (u16, (u64, u64));

fn query(orders: &Orders, stores: &mut Stores, least: u32) -> Result<Vec<Group>> {
    let orders = orders.customer.iter().zip(orders.cents.iter());
    let (customer, cents) = orders
        .filter(op!(|(_, cents): (u32, u32)| cents >= least))
        .unzip()?;

    // Each order becomes one row for each store of its customer.
    stores.customer.sort_pairs(&mut stores.region)?;
    let (owners, regions) = (&stores.customer, &stores.region);
    let matches = customer
        .iter()
        .lower_bound(owners)
        .zip(customer.iter().upper_bound(owners));
    let (mut region, mut cents) = (cents.iter().zip(matches))
        .expand(op!(|(_, (first, end)): (u32, (usize, usize))| first..end))
        .map(op!(|((cents, _), store): (
            (u32, (usize, usize)),
            usize
        )| (regions[store], cents)))
        .unzip()?;

    region.sort_pairs(&mut cents)?;
    let groups = Segments::runs(region.iter());
    let add = op!(|a: (u64, u64), b: (u64, u64)| (a.0 + b.0, a.1 + b.1));
    let totals = cents
        .iter()
        .map(op!(|cents: u32| (1u64, cents as u64)))
        .by(&groups)
        .fold((0, 0), add);
    groups.keys().zip(totals).collect()?.to_vec()
}

fn plain_query(orders: &Orders, stores: &Stores, least: u32) -> Result<Vec<Group>> {
    let (mut regions, mut groups) = (HashMap::<_, Vec<_>>::new(), BTreeMap::new());
    for (customer, region) in stores
        .customer
        .to_vec()?
        .into_iter()
        .zip(stores.region.to_vec()?)
    {
        regions.entry(customer).or_default().push(region);
    }
    for (customer, cents) in orders.customer.to_vec()?.iter().zip(orders.cents.to_vec()?) {
        for &region in regions
            .get(customer)
            .into_iter()
            .flatten()
            .filter(|_| cents >= least)
        {
            let (rows, total) = groups.entry(region).or_insert((0, 0));
            (*rows, *total) = (*rows + 1, *total + u64::from(cents));
        }
    }
    Ok(groups.into_iter().collect())
}

fn checked_query(device: &Device, len: usize, least: u32) -> Result<Vec<Group>> {
    let column = |seed, len, end: u32| {
        device
            .random(seed, len)
            .map(op!(|mut rng: Rng| rng.range(0..end)))
            .collect()
    };
    let customers = len as u32 / 8;
    let orders = Orders {
        customer: column(1, len, customers)?,
        cents: column(2, len, 10_000)?,
    };
    let region = column(3, len / 8, 12)?
        .iter()
        .map(op!(|it: u32| it as u16))
        .collect()?;
    let mut stores = Stores {
        customer: column(4, len / 8, customers)?,
        region,
    };
    let expected = plain_query(&orders, &stores, least)?;
    let groups = query(&orders, &mut stores, least)?;
    assert_eq!(groups, expected);
    Ok(groups)
}

fn main() -> Result<()> {
    println!("region     rows        cents");
    for (region, (rows, cents)) in checked_query(&Device::auto()?, 1 << 22, 5000)? {
        println!("{region:>6} {rows:>8} {cents:>12}");
    }
    Ok(())
}

#[test]
fn the_groups_equal_the_plain_ones() -> Result<()> {
    for device in common::devices() {
        assert_eq!(checked_query(&device, 3000, 5000)?.len(), 12);
        assert!(checked_query(&device, 3000, 10_000)?.is_empty());
    }
    Ok(())
}
