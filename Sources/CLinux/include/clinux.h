// Linux calls and constants that Glibc does not bring into Swift.
#pragma once
