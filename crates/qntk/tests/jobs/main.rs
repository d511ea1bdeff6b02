//! The jobs from text to report, against stored answers and closed forms.

mod advice;
mod audit;
mod cases;
mod classes;
mod defaults;
mod encodings;
mod gradients;
mod inspect;
mod models;
mod outputs;
mod plateaus;
mod predict;
mod predictor;
mod priors;
mod regime;
mod reports;
mod shots;
mod solvers;
mod starts;
mod stored;
mod training;
mod traps;
