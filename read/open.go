package read

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// open finds the format of in and returns its source.
func (r *reader) open(ctx context.Context, in io.Reader) (source, error) {
	if err := r.options.Validate(); err != nil {
		return nil, err
	}
	r.settled.Decimal, r.settled.DateOrder = r.options.decimal(), strings.ToLower(r.options.DateOrder)
	if folder, ok := in.(*os.File); ok {
		if info, err := folder.Stat(); err == nil && info.IsDir() {
			return r.openFolder(folder.Name())
		}
	}
	file := regularFile(in)
	if file == nil {
		in = r.interruptible(ctx, in)
	}
	raw := bufio.NewReader(in)
	content, err := r.decompress(raw)
	if err != nil {
		return nil, err
	}
	if content != raw {
		file = nil
	}
	format := cmp.Or(strings.ToLower(r.options.Format), binaryFormat(content))
	if format != "xlsx" && r.options.Sheet != "" {
		r.note("--sheet has no effect on a file that is not a workbook")
	}
	switch format {
	case "xls":
		return nil, fault("this is an old .xls or a password-protected workbook: save it as plain .xlsx or CSV")
	case "xlsx", "parquet":
		if file == nil {
			if file, err = buffer(content); err != nil {
				return nil, err
			}
		}
		if format == "xlsx" {
			return r.openWorkbook(ctx, file)
		}
		p := r.newParquet()
		return p, p.openPart(file)
	}
	return r.openText(ctx, content, format)
}

func (r *reader) openText(ctx context.Context, content *bufio.Reader, format string) (source, error) {
	chunks := &chunker{in: r.decode(content), size: smallChunk}
	head, err := chunks.head()
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	if start := head[:min(len(head), 512)]; bytes.Count(start, []byte{0})*4 > len(start) {
		return nil, fault("this is not UTF-8 text: if it is UTF-16 without a byte-order mark, give --encoding utf-16le or utf-16be")
	}
	if format == "libsvm" || format == "" && looksLikeLIBSVM(head) {
		return r.openLIBSVM(chunks)
	}
	return r.openDelimited(chunks, head, format == "tsv")
}

// regularFile returns what is left of in if it is a file on disk, and otherwise nil.
func regularFile(in io.Reader) *io.SectionReader {
	file, ok := in.(*os.File)
	if !ok {
		return nil
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	at, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil
	}
	return io.NewSectionReader(file, at, info.Size()-at)
}

// interruptible returns a reader of in that gives up when ctx ends, even while in is blocked.
func (r *reader) interruptible(ctx context.Context, in io.Reader) io.Reader {
	if ctx.Done() == nil {
		return in
	}
	out, feed := io.Pipe()
	go func() {
		_, err := io.Copy(feed, struct{ io.Reader }{in})
		feed.CloseWithError(err)
	}()
	stop := context.AfterFunc(ctx, func() { feed.CloseWithError(ctx.Err()) })
	r.closers = append(r.closers, func() {
		stop()
		out.CloseWithError(nil)
	})
	return out
}

func startsWith(in *bufio.Reader, magic string) bool {
	start, _ := in.Peek(len(magic)) // a failure comes back at the next read
	return string(start) == magic
}

func (r *reader) decompress(in *bufio.Reader) (*bufio.Reader, error) {
	var start [7]byte
	peeked, _ := in.Peek(len(start)) // a failure comes back at the next read
	copy(start[:], peeked)
	switch {
	case startsWith(in, "\x1f\x8b"):
		out, err := gzip.NewReader(bufio.NewReaderSize(in, 64<<10))
		if err != nil {
			return nil, damaged("gzip", err)
		}
		return bufio.NewReader(unpacked{out, "gzip"}), nil
	case startsWith(in, "\x28\xb5\x2f\xfd"), start[0]&0xf0 == 0x50 && string(start[1:4]) == "\x2a\x4d\x18": // a skippable frame, as from pzstd
		out, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
		if err != nil {
			return nil, damaged("zstd", err)
		}
		r.closers = append(r.closers, out.Close)
		return bufio.NewReader(unpacked{out, "zstd"}), nil
	case startsWith(in, "BZh") && string(start[4:]) == "1AY": // the level is between them
		return bufio.NewReader(unpacked{bzip2.NewReader(in), "bzip2"}), nil
	case startsWith(in, "\xfd7zXZ"):
		return nil, fault("xz is not read: unpack the file, or pipe it through xzcat")
	}
	return in, nil
}

// unpacked names the format in a decompressor's errors.
type unpacked struct {
	in     io.Reader
	format string
}

func (u unpacked) Read(p []byte) (int, error) {
	n, err := u.in.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = damaged(u.format, err)
	}
	return n, err
}

func damaged(format string, cause any) error {
	return fault("the %s file is damaged or cut short (%.200q)", format, fmt.Sprint(cause))
}

func binaryFormat(in *bufio.Reader) string {
	switch {
	case startsWith(in, "PAR1\x15"), startsWith(in, "PAR1\x19"):
		return "parquet"
	case startsWith(in, "PK\x03\x04"):
		return "xlsx"
	case startsWith(in, "\xd0\xcf\x11\xe0"):
		return "xls"
	}
	return ""
}

// buffer holds a stream in memory for a format that is read from its end.
func buffer(in io.Reader) (*io.SectionReader, error) {
	data, err := io.ReadAll(io.LimitReader(in, maxBufferedBytes+1))
	if err != nil {
		return nil, err
	}
	if int64(len(data)) > maxBufferedBytes {
		return nil, fault("more than %d GiB of Parquet or xlsx must be a plain file, not compressed or piped", maxBufferedBytes>>30)
	}
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), nil
}

// decode returns in as UTF-8. Text that already is, which is checked word by word later, is not copied.
func (r *reader) decode(in *bufio.Reader) io.Reader {
	const mark = "\xef\xbb\xbf"
	if startsWith(in, mark) {
		_, _ = in.Discard(len(mark)) // already buffered
		return in
	}
	named, err := htmlindex.Get(r.options.Encoding)
	if err != nil {
		if !startsWith(in, "\xff\xfe") && !startsWith(in, "\xfe\xff") {
			return in
		}
		named = encoding.Nop
	}
	return transform.NewReader(in, unicode.BOMOverride(named.NewDecoder()))
}
