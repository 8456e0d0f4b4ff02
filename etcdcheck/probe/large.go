package probe

import (
	"context"
	"fmt"
	"strings"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/protowire"
)

// largeRequestSize fills many packets, whatever the MTU.
const largeRequestSize = 64 << 10

// The fields of etcd's RangeRequest that are set.
const (
	keyField          = 1
	serializableField = 7
	countOnlyField    = 9
)

// proveLargeRequest reads a key that is too long to exist. A path whose MTU is
// smaller than both ends think passes small requests, and drops this one.
func (e *exchange) proveLargeRequest(ctx context.Context) {
	const check = "large request"
	patience := time.Second + 20*e.result.Read
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()

	err := e.sendLargeRequest(limited)

	pathIsSlow := e.result.Read > e.target.SlowRead
	waitedInFull := ctx.Err() == nil && timeLeft(ctx) > 0
	switch {
	case isEtcdsAnswer(err):
		// Even a refusal shows that the request arrived whole.
		e.result.Proven.LargeRequest = true
	case !ranOutOfTime(limited, err):
		e.result.skip(check, err.Error())
	case pathIsSlow || !waitedInFull:
		e.result.skip(check, "it got no answer in time, which on a slow path proves nothing")
	default:
		waited := patience.Round(time.Second)
		e.result.fail(LargeRequestLost, fmt.Errorf("a request of 64 KiB got no answer in %s", waited))
	}
}

// sendLargeRequest counts a key that is too long to exist. It encodes the request itself,
// since for one of this size gRPC would clear a buffer of 1 MiB, which takes as long as a handshake.
func (e *exchange) sendLargeRequest(ctx context.Context) error {
	request := protowire.AppendTag(nil, keyField, protowire.BytesType)
	request = protowire.AppendString(request, e.impossibleKeys()[0]+strings.Repeat("%", largeRequestSize))
	for _, flag := range []protowire.Number{serializableField, countOnlyField} {
		request = protowire.AppendVarint(protowire.AppendTag(request, flag, protowire.VarintType), 1)
	}
	err := e.channel.Invoke(ctx, "/etcdserverpb.KV/Range", request, nil, grpc.ForceCodec(asEncoded{}))
	return clientv3.ContextError(ctx, err)
}

// asEncoded is a gRPC codec that sends bytes as they are, and ignores the answer.
type asEncoded struct{}

func (asEncoded) Marshal(request any) ([]byte, error) {
	encoded, _ := request.([]byte)
	return encoded, nil
}

func (asEncoded) Unmarshal([]byte, any) error { return nil }
func (asEncoded) Name() string                { return "" }
