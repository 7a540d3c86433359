// Terminal calls that Glibc does not bring into Swift.
#pragma once
#include <stdint.h>

/// `wcwidth` under UTF-8, whatever the locale of the process.
int clinux_column_width(uint32_t scalar);
