package read

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"
	"sync"
)

const (
	numberSlack = 16  // scanNumber loads this many bytes at once, perhaps beyond the text's length
	noMark      = '0' // as a decimal mark: accept whole numbers only
	maxDigits   = 19  // any number of so many digits fits in a uint64
	maxPower    = 64
)

var (
	wholePowers = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}
	exactPowers = [...]float64{
		1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
		1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
	}
)

// plainNumber reads a cell that is nothing but a number of scanNumber's form.
func plainNumber[Text string | []byte](cell Text, mark byte) (float64, bool) {
	var padded [48 + numberSlack]byte
	if len(cell) >= len(padded)-numberSlack {
		return 0, false
	}
	copy(padded[:], cell)
	v, end := scanNumber(padded[:], 0, mark)
	return v, end > 0 && end == len(cell)
}

// scanNumber reads a finite number of the form -12.5e-3 at text[start:], correctly rounded, and
// returns where it ends, or 0 if there is none. A leading zero, as in 007, is not of this form,
// so that a code keeps its spelling. Something other than a number must end the text, with
// numberSlack bytes of capacity after it.
func scanNumber(text []byte, start int, mark byte) (v float64, end int) {
	var negative uint64
	if text[start] == '-' {
		negative = 1
	}
	first := start + int(negative)
	i, mantissa := first, uint64(0)
	for d := text[i] - '0'; d < 10; d = text[i] - '0' {
		mantissa = mantissa*10 + uint64(d)
		i++
	}
	digits, power := i-first, 0
	if digits > 1 && text[first] == '0' {
		return 0, 0
	}
	if text[i] == mark {
		// Fractions vary in length, so take 16 digits without a branch to mispredict.
		i++
		window := text[i : i+16]
		high, n := leadingDigits(binary.LittleEndian.Uint64(window))
		low, m := leadingDigits(binary.LittleEndian.Uint64(window[8:]) & -uint64(n>>3))
		mantissa = (mantissa*wholePowers[n]+high)*wholePowers[m] + low
		end := i + n + m
		for d := text[end] - '0'; d < 10; d = text[end] - '0' {
			mantissa = mantissa*10 + uint64(d)
			end++
		}
		digits, power, i = digits+end-i, i-end, end
	}
	if digits == 0 {
		return 0, 0
	}
	if text[i]|0x20 == 'e' {
		exponent, end := scanExponent(text, i)
		power, i = power+exponent, end
	}
	if digits > maxDigits && digits-leadingZeros(text[first:i], mark) > maxDigits {
		return scanSlowly(text, start, i)
	}
	// A quotient of two exact values is correctly rounded.
	if mantissa < 1<<53 && uint(-power) < uint(len(exactPowers)) {
		return math.Float64frombits(math.Float64bits(float64(int64(mantissa))/exactPowers[-power]) | negative<<63), i
	}
	if magnitude, ok := timesPowerOfTen(mantissa, power); ok {
		return math.Float64frombits(magnitude | negative<<63), i
	}
	return scanSlowly(text, start, i)
}

// leadingDigits returns the value and count of the digits that start eight little-endian bytes.
func leadingDigits(w uint64) (value uint64, n int) {
	w ^= 0x3030303030303030
	n = bits.TrailingZeros64((w+0x7676767676767676|w)&0x8080808080808080) >> 3
	w <<= uint(64 - 8*n)
	w = w * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	w = w * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return w * (10000<<32 + 1) >> 32, n
}

// scanExponent reads the exponent whose letter is text[at]. Without digits it ends where it starts.
func scanExponent(text []byte, at int) (exponent, end int) {
	first := at + 1
	if text[first] == '-' || text[first] == '+' {
		first++
	}
	for end = first; text[end]-'0' < 10; end++ {
		exponent = min(exponent*10+int(text[end]-'0'), 1e8)
	}
	if end == first {
		return 0, at
	}
	if text[at+1] == '-' {
		exponent = -exponent
	}
	return exponent, end
}

func leadingZeros(number []byte, mark byte) (n int) {
	for _, c := range number {
		if c == '0' {
			n++
		} else if c != mark {
			break
		}
	}
	return n
}

func scanSlowly(text []byte, start, end int) (float64, int) {
	v, err := strconv.ParseFloat(strings.Replace(string(text[start:end]), ",", ".", 1), 64)
	if err != nil {
		return 0, 0
	}
	return v, end
}

// timesPowerOfTen returns the bits of mantissa·10^power by the method of Eisel and Lemire. The power
// is cut to 64 bits, so the product's high word is at most 1 too small: it gives up where that
// could change the rounding.
func timesPowerOfTen(mantissa uint64, power int) (float uint64, ok bool) {
	if mantissa == 0 || power < -maxPower || power > maxPower {
		return 0, mantissa == 0
	}
	shift := bits.LeadingZeros64(mantissa)
	high, low := bits.Mul64(mantissa<<shift, powersOfTen()[power+maxPower])
	top := high >> 63
	const half = 1 << 9
	if rest := high >> top & (2*half - 1); rest == half-1 || rest == half && low == 0 {
		return 0, false
	}
	rounded := (high>>(9+top) + 1) >> 1
	exponent := 217706*power>>16 + 63 + 1023 - shift + int(top) // 217706/2¹⁶ ≈ log₂10
	return uint64(exponent-1)<<52 + rounded, true               // the leading bit, and any carry, add to the exponent
}

// powersOfTen holds the leading 64 bits of each power, rounded down.
var powersOfTen = sync.OnceValue(func() *[2*maxPower + 1]uint64 {
	var leading [2*maxPower + 1]uint64
	var scaled big.Int
	power, ten, one := big.NewInt(1), big.NewInt(10), big.NewInt(1)
	for e := range maxPower + 1 {
		length := uint(power.BitLen())
		leading[maxPower-e] = scaled.Quo(scaled.Lsh(one, length+63), power).Uint64()
		leading[maxPower+e] = scaled.Rsh(scaled.Lsh(power, 64), length).Uint64()
		power.Mul(power, ten)
	}
	return &leading
})
