package modelfile

import (
	"archive/zip"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"time"
)

// FormatVersion is the version that Write writes, and the latest that Read reads.
const FormatVersion = 2

const (
	manifest   = "model.json"
	versionKey = "format_version"

	// Limits on decompressed sizes. Write does not compress, so only a file that was zipped
	// again comes near the ratio.
	maxBytes         = min(16<<30, math.MaxInt)
	maxManifestBytes = 256 << 20
	maxRatio         = 200
)

// Write writes the bundle as a zip.
func (b *Bundle) Write(w io.Writer) error {
	b.PutValue(versionKey, FormatVersion)
	if b.err != nil {
		return b.err
	}
	archive := zip.NewWriter(w)
	add := func(name string, write func(io.Writer) error) error {
		firstDate := time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC) // no clock enters the file
		member, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store, Modified: firstDate})
		if err != nil {
			return err
		}
		return write(member)
	}
	if err := add(manifest, b.writeManifest); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(b.arrays)) {
		if err := add(name+".npy", b.arrays[name].write); err != nil {
			return err
		}
	}
	return archive.Close()
}

func (b *Bundle) writeManifest(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", " ")
	return encoder.Encode(b.values)
}

// Read reads a bundle from a zip of the given size. Its errors are of type [*Error].
func Read(r io.ReaderAt, size int64) (*Bundle, error) {
	archive, err := zip.NewReader(r, size)
	if err != nil {
		return nil, &Error{"it is cut short, or was not written by vgauss"}
	}
	b := New()
	budget := min(maxBytes, uint64(size)*maxRatio)
	for _, member := range archive.File {
		claimed := member.UncompressedSize64
		if claimed > budget || member.Name == manifest && claimed > maxManifestBytes {
			return nil, &Error{fmt.Sprintf("%q would unpack to %d bytes, which is past the limit", member.Name, claimed)}
		}
		budget -= claimed
		if err := b.readMember(member); err != nil {
			return nil, &Error{fmt.Sprintf("%q is damaged: %v", member.Name, err)}
		}
	}
	version := b.Version()
	b.Require(version >= 1 && version <= FormatVersion, "its format is version %d, and this release reads up to %d", version, FormatVersion)
	return b, b.err
}

func (b *Bundle) readMember(member *zip.File) error {
	r, err := member.Open()
	if err != nil {
		return err
	}
	defer r.Close()
	if name, isArray := strings.CutSuffix(member.Name, ".npy"); isArray {
		b.arrays[name], err = readArray(r, int(member.UncompressedSize64))
	} else if member.Name == manifest {
		err = json.NewDecoder(r).Decode(&b.values)
	}
	if err == nil {
		_, err = io.Copy(io.Discard, r) // the checksum is compared at the end
	}
	return err
}

// Version returns the format version of the file that the bundle was read from.
func (b *Bundle) Version() (version int) {
	(&Bundle{contents: b.contents}).Value(versionKey, &version)
	return version
}
