//! How a time grows with a size `p`, by Extra-P's method: the one-term model that best predicts points left out of its fit.

use profboard_api::GrowthFit;

use crate::statistics::mean;

const LEAST_POINTS: usize = 5;

/// Each power of `p` as a fraction, with the highest power of its logarithm that goes with it.
#[rustfmt::skip]
const POWERS: [(u8, u8, u8); 20] = [
    (0, 1, 2), (1, 4, 2), (1, 3, 2), (1, 2, 2), (2, 3, 2), (3, 4, 2), (4, 5, 0), (1, 1, 2), (5, 4, 1), (4, 3, 1),
    (3, 2, 2), (5, 3, 0), (7, 4, 0), (2, 1, 2), (9, 4, 0), (7, 3, 0), (5, 2, 2), (8, 3, 0), (11, 4, 0), (3, 1, 1),
];

#[derive(Clone, Copy)]
struct Term {
    fraction: (u8, u8),
    logs: u8,
}

impl Term {
    const CONSTANT: Self = Self { fraction: (0, 1), logs: 0 };

    fn power(self) -> f64 {
        f64::from(self.fraction.0) / f64::from(self.fraction.1)
    }

    fn at(self, p: f64) -> f64 {
        p.powf(self.power()) * p.log2().powi(self.logs.into())
    }

    fn text(self) -> String {
        let power = match self.fraction {
            (0, _) => String::new(),
            (1, 1) => "p".to_owned(),
            (whole, 1) => format!("p^{whole}"),
            (above, below) => format!("p^({above}/{below})"),
        };
        format!("{power} {}", ["", "log p", "log² p"][usize::from(self.logs)]).trim().to_owned()
    }

    /// The constant and the factor, by least squares.
    fn fit(self, points: impl Iterator<Item = (f64, f64)>) -> Option<(f64, f64)> {
        let (terms, times): (Vec<f64>, Vec<f64>) = points.map(|(p, time)| (self.at(p), time)).unzip();
        let (mean_term, mean_time) = (mean(&terms)?, mean(&times)?);
        let spread: f64 = terms.iter().map(|term| (term - mean_term).powi(2)).sum();
        let factor =
            terms.iter().zip(&times).map(|(term, time)| (term - mean_term) * (time - mean_time)).sum::<f64>() / spread;
        factor.is_finite().then_some((mean_time - factor * mean_term, factor))
    }

    fn left_out_error(self, points: &[(f64, f64)]) -> Option<f64> {
        let miss = |(out, &(p, time)): (usize, &(f64, f64))| {
            let (constant, factor) = self.fit(points[..out].iter().chain(&points[out + 1..]).copied())?;
            Some(relative_miss(constant + factor * self.at(p), time))
        };
        mean(&points.iter().enumerate().map(miss).collect::<Option<Vec<_>>>()?)
    }
}

fn relative_miss(predicted: f64, time: f64) -> f64 {
    if predicted == time { 0.0 } else { 2.0 * (predicted - time).abs() / (predicted.abs() + time.abs()) }
}

/// `points` are sizes above zero, each with its time.
pub(super) fn fit(points: &[(f64, f64)], predict_at: f64) -> Option<GrowthFit> {
    let level = mean(&Vec::from_iter(points.iter().map(|point| point.1))).filter(|_| points.len() >= LEAST_POINTS)?;
    let flat_error = mean(&Vec::from_iter(points.iter().map(|point| relative_miss(level, point.1))))?;
    let takes_logs = points.iter().all(|point| point.0 >= 1.0);
    let terms = POWERS.into_iter().flat_map(|(above, below, most_logs)| {
        (u8::from(above == 0)..=if takes_logs { most_logs } else { 0 })
            .map(move |logs| Term { fraction: (above, below), logs })
    });
    let scored = terms.filter_map(|term| Some((term, term.left_out_error(points)?)));
    let (term, error) =
        scored.fold((Term::CONSTANT, flat_error), |best, next| if next.1 < best.1 { next } else { best });
    let (constant_ns, factor_ns) = if error == flat_error { (level, 0.0) } else { term.fit(points.iter().copied())? };
    let growth = match factor_ns {
        0.0 => "constant".to_owned(),
        ..0.0 => "falling".to_owned(),
        _ => term.text(),
    };
    let predicted = constant_ns + factor_ns * term.at(predict_at);
    // No term levels off, so a falling fit would soon pass zero.
    let predicted_ns = (error <= GrowthFit::MOST_ERROR && factor_ns >= 0.0 && predicted.is_finite() && predicted > 0.0)
        .then_some(predicted);
    Some(GrowthFit { constant_ns, factor_ns, power: term.power(), logs: term.logs, growth, error, predicted_ns })
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZES: [f64; 5] = [27.0, 64.0, 125.0, 216.0, 343.0];

    #[test]
    fn each_model_is_recovered_from_its_own_values() {
        let found = |time: fn(f64) -> f64| fit(&SIZES.map(|p| (p, time(p))), 512.0).unwrap();
        let grown = found(|p| 1000.0 + 3.0 * p.powf(1.5) * p.log2());
        assert_eq!(grown.growth, "p^(3/2) log p");
        assert!((grown.predicted_ns.unwrap() / (1000.0 + 27.0 * 512_f64.powf(1.5)) - 1.0).abs() < 1e-9);
        assert_eq!([found(|_| 7.0).growth, found(|p| 5.0 + p * p).growth], ["constant", "p^2"]);
        assert_eq!((found(|p| 1e4 - p).growth, found(|p| 1e4 - p).predicted_ns), ("falling".to_owned(), None));
    }

    #[test]
    fn few_points_get_no_fit_and_a_poor_fit_no_prediction() {
        let points = Vec::from_iter(SIZES.into_iter().zip([10.0, 30.0, 9.0, 31.0, 10.0]));
        assert_eq!(fit(&points[..4], 512.0), None);
        let poor = fit(&points, 512.0).unwrap();
        assert_eq!((poor.growth.as_str(), poor.constant_ns, poor.predicted_ns), ("constant", 18.0, None));
    }
}
