//! Euclidean k-means as scikit-learn runs it: greedy k-means++, then Lloyd's algorithm.

use rand::distr::weighted::WeightedIndex;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use crate::UnitVectors;
use crate::products::Columns;
use crate::vectors::{add_scaled, dot};

const STARTS: u64 = 10;
const MAX_ITERATIONS: usize = 300;

/// Vectors divided into clusters.
#[derive(Clone, Debug, PartialEq)]
pub struct Partition {
    /// The cluster of each vector.
    pub labels: Vec<u32>,
    /// The sum of squared distances from each vector to the mean of its cluster.
    pub inertia: f64,
}

/// The partition with the least inertia of ten seeded starts. A cluster may stay empty, as when
/// there are fewer distinct vectors than clusters.
///
/// `None` unless `clusters` lies between 1 and the number of vectors.
pub fn k_means(vectors: &UnitVectors, clusters: usize, seed: u64) -> Option<Partition> {
    if !(1..=vectors.len()).contains(&clusters) || !vectors.is_finite() {
        return None;
    }
    let points = Points::new(vectors);
    let partitions: Vec<Partition> = (0..STARTS)
        .into_par_iter()
        .map(|start| {
            let mut random = ChaCha8Rng::seed_from_u64(seed);
            random.set_stream(start);
            lloyd(&points, first_centres(&points, clusters, &mut random))
        })
        .collect();
    partitions.into_iter().min_by(|a, b| a.inertia.total_cmp(&b.inertia))
}

/// Draws a few candidates for each next centre, far points more often, and keeps the best.
fn first_centres(points: &Points, clusters: usize, random: &mut ChaCha8Rng) -> Vec<Vec<f32>> {
    let trials = 2 + (clusters as f64).ln() as usize;
    let mut centres = Vec::new();
    let mut to_nearest = vec![f64::INFINITY; points.len()];
    let mut candidates = vec![points.vectors.row(random.random_range(0..points.len()))];
    while centres.len() < clusters {
        let mut outcomes = vec![to_nearest; candidates.len()];
        points.for_each_squared_distance(&candidates, |candidate, point, distance| {
            outcomes[candidate][point] = outcomes[candidate][point].min(distance);
        });
        let totals = outcomes.iter().map(|distances| distances.iter().sum::<f64>());
        let (best, _) =
            totals.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).expect("there is a candidate");
        centres.push(candidates[best].to_vec());
        to_nearest = outcomes.swap_remove(best);
        // All weights are zero once every point lies on a centre.
        let Ok(far_points) = WeightedIndex::new(&to_nearest) else { break };
        candidates = (0..trials).map(|_| points.vectors.row(random.sample(&far_points))).collect();
    }
    centres
}

fn lloyd(points: &Points, mut centres: Vec<Vec<f32>>) -> Partition {
    // Few points move after the first iterations, so the sums are updated rather than rebuilt.
    let mut sums = vec![vec![0.0; points.vectors.width()]; centres.len()];
    let mut sizes = vec![0_usize; centres.len()];
    let mut labels = Vec::new();
    for _ in 0..MAX_ITERATIONS {
        let nearest = points.nearest_centres(&centres);
        if nearest == labels {
            break;
        }
        for (point, (vector, &new)) in points.vectors.rows().zip(&nearest).enumerate() {
            match labels.get(point) {
                Some(&old) if old == new => continue,
                Some(&old) => {
                    add_scaled(&mut sums[old], -1.0, vector);
                    sizes[old] -= 1;
                }
                None => {}
            }
            add_scaled(&mut sums[new], 1.0, vector);
            sizes[new] += 1;
        }
        labels = nearest;
        for ((centre, sum), &size) in centres.iter_mut().zip(&sums).zip(&sizes) {
            if size > 0 {
                *centre = sum.iter().map(|sum| (sum / size as f64) as f32).collect();
            }
        }
    }
    let inertia = points.vectors.rows().zip(&labels).map(|(vector, &label)| {
        vector.iter().zip(&centres[label]).map(|(a, b)| f64::from(a - b).powi(2)).sum::<f64>()
    });
    Partition { inertia: inertia.sum(), labels: labels.iter().map(|&label| label as u32).collect() }
}

/// The vectors, prepared for measuring distances to many centres.
struct Points<'a> {
    vectors: &'a UnitVectors,
    columns: Columns,
    /// One, except for rows of zeros.
    squared_lengths: Vec<f64>,
}

impl<'a> Points<'a> {
    fn new(vectors: &'a UnitVectors) -> Self {
        let squared_lengths = vectors.rows().map(|row| dot(row, row)).collect();
        Self { vectors, columns: Columns::new(vectors), squared_lengths }
    }

    fn len(&self) -> usize {
        self.squared_lengths.len()
    }

    /// Calls `visit(centre, point, |centre − point|²)`.
    fn for_each_squared_distance(
        &self,
        centres: &[&[f32]],
        mut visit: impl FnMut(usize, usize, f64),
    ) {
        let centre_squares: Vec<f64> = centres.iter().map(|centre| dot(centre, centre)).collect();
        self.columns.for_each_product(centres, 0, |centre, point, product| {
            let squares = centre_squares[centre] + self.squared_lengths[point];
            visit(centre, point, (squares - 2.0 * f64::from(product)).max(0.0));
        });
    }

    fn nearest_centres(&self, centres: &[Vec<f32>]) -> Vec<usize> {
        let centres: Vec<&[f32]> = centres.iter().map(Vec::as_slice).collect();
        let mut nearest = vec![(0, f64::INFINITY); self.len()];
        self.for_each_squared_distance(&centres, |centre, point, distance| {
            if distance < nearest[point].1 {
                nearest[point] = (centre, distance);
            }
        });
        nearest.into_iter().map(|(centre, _)| centre).collect()
    }
}
