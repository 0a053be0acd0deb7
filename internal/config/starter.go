package config

import _ "embed" // for Starter

// Starter is the commented config that remit init writes. It limits nothing.
//
//go:embed starter.jsonc
var Starter string
