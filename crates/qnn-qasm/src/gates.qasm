// Built-in gates in terms of the Clifford table, Pauli rotations and gphase.
// Global phases are exact, since a control turns them into relative ones.

gate p(λ) q { rz(λ) q; gphase(λ/2); }
gate phase(λ) q { p(λ) q; }
gate u1(λ) q { p(λ) q; }
gate t q { p(π/4) q; }
gate tdg q { p(-π/4) q; }
gate u0(duration) q { id q; }

// One rotation under three phases: u3 and U as OpenQASM 3 specifies them, and Qiskit's u.
gate u3(θ, φ, λ) q { rz(λ) q; ry(θ) q; rz(φ) q; }
gate U(θ, φ, λ) q { u3(θ, φ, λ) q; gphase((θ + φ + λ)/2); }
gate u(θ, φ, λ) q { u3(θ, φ, λ) q; gphase((φ + λ)/2); }
gate u2(φ, λ) q { u3(π/2, φ, λ) q; }
gate r(θ, φ) q { rz(-φ) q; rx(θ) q; rz(φ) q; }

gate CX c, q { cx c, q; }
gate ch c, q { ry(-π/4) q; cz c, q; ry(π/4) q; }
gate cs c, q { ctrl @ s c, q; }
gate csdg c, q { ctrl @ sdg c, q; }
gate csx c, q { ctrl @ sx c, q; }
gate crx(θ) c, q { ctrl @ rx(θ) c, q; }
gate cry(θ) c, q { ctrl @ ry(θ) c, q; }
gate crz(θ) c, q { ctrl @ rz(θ) c, q; }
gate cp(λ) c, q { ctrl @ p(λ) c, q; }
gate cphase(λ) c, q { cp(λ) c, q; }
gate cu1(λ) c, q { cp(λ) c, q; }
gate cu3(θ, φ, λ) c, q { ctrl @ u(θ, φ, λ) c, q; }
gate cu(θ, φ, λ, γ) c, q { p(γ) c; cu3(θ, φ, λ) c, q; }

gate xx_plus_yy(θ, β) a, b { rz(β) a; rxx(θ/2) a, b; ryy(θ/2) a, b; rz(-β) a; }
gate xx_minus_yy(θ, β) a, b { rz(-β) b; rxx(θ/2) a, b; ryy(-θ/2) a, b; rz(β) b; }

gate ccx a, b, q { ctrl @ cx a, b, q; }
gate ccz a, b, q { ctrl @ cz a, b, q; }
gate cswap c, a, b { cx b, a; ccx c, a, b; cx b, a; }
gate c3x a, b, c, q { ctrl(3) @ x a, b, c, q; }
gate c3sqrtx a, b, c, q { ctrl(3) @ sx a, b, c, q; }
gate c4x a, b, c, d, q { ctrl(4) @ x a, b, c, d, q; }

// Toffoli gates with relative phases. Under the leading controls the target gets Z or Y,
// as the last control is 0 or 1; rc3x has a further factor of i.
gate rccx a, b, q { cz a, q; ctrl(2) @ rx(-π) a, b, q; }
gate rc3x a, b, c, q { ctrl(2) @ rz(-π) a, b, q; ctrl(3) @ rx(-π) a, b, c, q; }
