package traffic

import (
	"bytes"
	"errors"
	"fmt"
	"mime"
	"strings"
	"unsafe"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	cbor "k8s.io/apimachinery/pkg/runtime/serializer/cbor/direct"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/scheme"
)

// ErrTooLarge is why a body over [MaxBody] cannot be decoded.
var ErrTooLarge = fmt.Errorf("over %d MB, and so not kept", MaxBody>>20)

// Body is the bytes of a request or an answer, in the pieces in which they were read. Joining them
// would cost a passing test a second copy.
type Body struct {
	contentType string
	pieces      [][]byte
	size        int
	tooLarge    bool
}

func (b *Body) add(piece []byte) {
	if len(piece) == 0 || b.tooLarge {
		return
	}
	piece = bytes.Clone(piece)
	b.pieces = append(b.pieces, piece)
	if b.size += cap(piece) + 2*int(unsafe.Sizeof(piece)); b.size > MaxBody {
		*b = Body{tooLarge: true}
	}
}

// Size returns how much memory the body takes.
func (b Body) Size() int { return b.size }

// Len returns the number of bytes.
func (b Body) Len() int {
	length := 0
	for _, piece := range b.pieces {
		length += len(piece)
	}
	return length
}

// IsEmpty reports whether there was no body, or none was copied.
func (b Body) IsEmpty() bool { return b.size == 0 && !b.tooLarge }

// Bytes returns a copy of the body.
func (b Body) Bytes() []byte { return bytes.Join(b.pieces, nil) }

// Decode returns the body as JSON would have it, whatever its encoding. A JSON patch is under "patch".
// The error never quotes the body, which may be a Secret.
func (b Body) Decode() (*unstructured.Unstructured, error) {
	if b.tooLarge {
		return nil, ErrTooLarge
	}
	mediaType, _, _ := mime.ParseMediaType(b.contentType)
	var content any
	var err error
	switch {
	case mediaType == runtime.ContentTypeProtobuf:
		content, err = decodeProtobuf(b.Bytes())
	case strings.HasSuffix(mediaType, "cbor"):
		err = cbor.Unmarshal(b.Bytes(), &content)
	case strings.HasSuffix(mediaType, "yaml"):
		err = yaml.Unmarshal(b.Bytes(), &content)
	default:
		err = json.Unmarshal(b.Bytes(), &content)
	}
	if err == nil {
		switch content := content.(type) {
		case map[string]any:
			return &unstructured.Unstructured{Object: content}, nil
		case []any:
			return &unstructured.Unstructured{Object: map[string]any{"patch": content}}, nil
		}
	}
	return nil, errors.New("no API object in " + mediaType)
}

// PartialKind is the kind of an object that has only metadata. Its true kind, if known, is under [TrueKind].
const (
	PartialKind = "PartialObjectMetadata"
	TrueKind    = "trueKind"
)

// decodeProtobuf falls back on the metadata for a kind that client-go lacks. Every kind has that in the same place.
func decodeProtobuf(data []byte) (map[string]any, error) {
	decoder := protobuf.NewSerializer(scheme.Scheme, scheme.Scheme)
	if obj, _, err := decoder.Decode(data, nil, nil); err == nil {
		return runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	}
	var envelope runtime.Unknown
	if _, _, err := decoder.Decode(data, nil, &envelope); err != nil {
		return nil, err
	}
	var partial interface{ Unmarshal([]byte) error } = &metav1.PartialObjectMetadata{}
	kind := PartialKind
	trueKind, isList := strings.CutSuffix(envelope.Kind, "List")
	if isList {
		partial, kind = &metav1.PartialObjectMetadataList{}, PartialKind+"List"
	}
	if err := partial.Unmarshal(envelope.Raw); err != nil {
		return nil, err
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(partial)
	if err != nil {
		return nil, err
	}
	content["apiVersion"], content["kind"], content[TrueKind] = envelope.APIVersion, kind, trueKind
	return content, nil
}
