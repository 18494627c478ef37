//! Whether one set of times is better than another, beyond noise.

/// A winner is at least this much faster, on the geometric mean and in microseconds.
const LEAST_GAIN: (f64, f64) = (0.03, 0.15);
/// And at no trial more than this much slower.
const MOST_LOSS: (f64, f64) = (0.005, 0.05);

/// Microseconds, one for each trial.
#[derive(Clone, Debug)]
pub struct Times(pub Vec<f64>);

impl Times {
    pub fn geometric_mean(&self) -> f64 {
        (self.0.iter().map(|time| time.ln()).sum::<f64>() / self.0.len() as f64).exp()
    }

    pub fn beat(&self, holder: &Self) -> bool {
        let (mine, theirs) = (self.geometric_mean(), holder.geometric_mean());
        let never_loses = (self.0.iter().zip(&holder.0))
            .all(|(mine, theirs)| mine - theirs <= (MOST_LOSS.0 * theirs).max(MOST_LOSS.1));
        never_loses && theirs - mine >= (LEAST_GAIN.0 * theirs).max(LEAST_GAIN.1)
    }

    /// Lower is more likely to win. A loss at one trial counts for more than a gain at another.
    pub fn promise(&self, holder: &Self) -> f64 {
        let ratios = self
            .0
            .iter()
            .zip(&holder.0)
            .map(|(mine, theirs)| mine / theirs);
        self.geometric_mean() / holder.geometric_mean() * ratios.fold(1.0, f64::max).powi(2)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_winner_gains_beyond_noise_and_loses_nowhere() {
        let beats =
            |mine: [f64; 2], theirs: [f64; 2]| Times(mine.into()).beat(&Times(theirs.into()));
        assert!(beats([90.0, 100.0], [100.0, 100.0]));
        assert!(!beats([98.0, 98.0], [100.0, 100.0]));
        assert!(!beats([50.0, 102.0], [100.0, 100.0]));
        assert!(!beats([1.9, 1.9], [2.0, 2.0]));
    }
}
