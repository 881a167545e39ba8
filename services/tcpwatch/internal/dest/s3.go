package dest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/smithy-go/encoding/httpbinding"
)

// S3Options says how to reach an S3-compatible store. Nothing else is consulted: no file, and no metadata service.
type S3Options struct {
	Endpoint string // empty for Amazon's
	Region   string
	Keys     aws.Credentials
}

// Complete takes what is not yet set from the usual variables, and reports what is missing or wrong.
func (o *S3Options) Complete(getenv func(string) string) error {
	o.Endpoint = cmp.Or(o.Endpoint, getenv("AWS_ENDPOINT_URL_S3"), getenv("AWS_ENDPOINT_URL"))
	o.Region = cmp.Or(o.Region, getenv("AWS_REGION"), getenv("AWS_DEFAULT_REGION"), "us-east-1")
	o.Keys = aws.Credentials{
		AccessKeyID: getenv("AWS_ACCESS_KEY_ID"), SecretAccessKey: getenv("AWS_SECRET_ACCESS_KEY"), SessionToken: getenv("AWS_SESSION_TOKEN"),
	}
	if _, err := o.bucketURL("bucket"); err != nil {
		return err
	}
	if !o.Keys.HasKeys() {
		return errors.New("-dest s3: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY; tcpwatch looks for credentials nowhere else")
	}
	return nil
}

func (o *S3Options) bucketURL(bucket string) (*url.URL, error) {
	if o.Endpoint == "" && !strings.Contains(bucket, ".") { // the certificate would not cover a name with dots
		return url.Parse(fmt.Sprintf("https://%s.s3.%s.amazonaws.com/", bucket, o.Region))
	}
	u, err := url.Parse(cmp.Or(o.Endpoint, "https://s3."+o.Region+".amazonaws.com"))
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, errors.New("-s3Endpoint: want http://HOST[:PORT] or https://HOST[:PORT]")
	}
	u.Path = path.Join("/", u.Path, bucket)
	return u, nil
}

// bucket makes an object of each message, with one PUT, which the store shows whole or not at all.
type bucket struct {
	*poster
	S3Options
	folder    url.URL
	extension string
	// name stays until a PUT succeeds: one that timed out may have arrived, and its retry must replace it.
	name string
}

func newBucket(address string, opts Options) (*bucket, error) {
	name, prefix, _ := strings.Cut(address, "/")
	u, err := opts.S3.bucketURL(name)
	if err != nil {
		return nil, err
	}
	u.Path = path.Join(u.Path, prefix)
	return &bucket{poster: newPoster("", opts.ContentType), S3Options: opts.S3, folder: *u, extension: opts.Extension}, nil
}

func (b *bucket) Write(ctx context.Context, message []byte) error {
	b.name = cmp.Or(b.name, newName(b.extension))
	object := b.folder
	object.Path = path.Join(object.Path, b.name)
	object.RawPath = httpbinding.EscapePath(object.Path, false) // as the store will, to check the signature
	req, err := b.newRequest(ctx, http.MethodPut, object.String(), message)
	if err != nil {
		return err
	}
	hash := fmt.Sprintf("%x", sha256.Sum256(message))
	req.Header.Set("X-Amz-Content-Sha256", hash)
	signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true })
	if err := signer.SignHTTP(ctx, b.Keys, req, hash, "s3", b.Region, time.Now()); err != nil {
		return err
	}
	// No status is final: S3 answers 400 to a slow upload, too.
	if _, err = b.send(req); err == nil {
		b.name = ""
	}
	return err
}
