//! Random and NTK features, with stability, feature alignment and a privacy audit for any kernel.
