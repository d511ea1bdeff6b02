//! The kernel of any circuit of Cliffords and rotations, by Monte Carlo Pauli propagation.
//!
//! In the Heisenberg picture, the observable goes backwards through the circuit as a [sum] of
//! words, each with one coefficient for each input. A rotation about G splits it into the part C
//! that commutes with G, and the rest A.
//!
//! - A fixed or data rotation by a gives C + cos a·A + sin a·iGA, so the sum grows.
//! - A trainable rotation is a sum of three such [branches], times functions of θ that are
//!   orthonormal. Products of different branches average to zero, so a *walk* follows just one, and
//!   the sum mostly shrinks. The derivatives of the branches are the *marked* ones.
//! - A parameter that stands in several rotations, or whose scale depends on the input, is *drawn*.
//!   Its rotations are then fixed ones, and a marked walk carries the derivative beside the sum.
//! - The parameters of angles that are not affine are drawn once for a whole sample: see [formulas].
//! - Pauli noise scales each word. Other noise, such as damping, makes a few words of one.
//! - A qubit with no gate left is replaced by its expectation.
//!
//! A walk that ends in the feature φ(x) adds φ(x)·φ(x′) to K if it is marked, and else to K₀. Where θ
//! is uniform over whole turns, the marked branches are the others over again, so they only count
//! towards a *degree*, as on [paths](crate::paths). All this is unbiased and positive semidefinite.
//!
//! The [mean observable](mean_observable) follows the mean branches once, which gives m. Each
//! [walk] leaves it at some rotation, and from there runs a [program] in the order of the
//! [schedule]. Where it can, a start takes its walks [bit-sliced](sliced).
//!
//! On an anchored problem the walks run on the [steering] rows alone. Those that hit are then
//! [replayed](replay) on the rows that are wanted, or kept as [features].

mod branches;
mod compiled;
pub(crate) mod engine;
mod features;
mod formulas;
mod gates;
mod mean_observable;
mod pilot;
mod plan;
mod point;
mod products;
mod program;
mod replay;
mod rows;
mod schedule;
mod sliced;
mod steering;
mod sum;
mod tail;
mod variances;
mod walk;
mod walker;
