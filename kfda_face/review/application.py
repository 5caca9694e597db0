"""The Flask application: the page, its pictures, and errors as JSON."""

import mimetypes

from flask import Flask, Response, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from kfda_face.album.reviewing.catalogue import NotInAlbumError
from kfda_face.album.reviewing.open_album import OpenAlbum
from kfda_face.album.reviewing.thumbnail_cache import ThumbnailCache
from kfda_face.base.errors import ImageError, KfdaError, ModelError
from kfda_face.base.text import printable
from kfda_face.review.change_routes import change_routes
from kfda_face.review.guards import HEADERS
from kfda_face.review.view_routes import view_routes

MOST_REQUEST_BYTES = 16 * 2**20


def application_for(album: OpenAlbum) -> Flask:
    """Return the application, which must be served behind a `Guard`."""
    # Windows' registry may call scripts plain text, which browsers then refuse to run.
    mimetypes.add_type("text/javascript", ".js")
    application = Flask(__name__)
    application.config["MAX_CONTENT_LENGTH"] = MOST_REQUEST_BYTES
    application.register_blueprint(view_routes(album), url_prefix="/api")
    application.register_blueprint(change_routes(album), url_prefix="/api")
    thumbnails = ThumbnailCache(album.catalogue)

    @application.get("/")
    def page() -> Response:
        return application.send_static_file("index.html")

    @application.get("/faces/<int:face_id>.jpg")
    def face(face_id: int) -> Response:
        return Response(thumbnails.face(face_id), mimetype="image/jpeg")

    @application.get("/photos/<int:photo_id>.jpg")
    def photo(photo_id: int) -> Response:
        time = request.args.get("time", type=float)
        picture = thumbnails.photo(photo_id, time, small="small" in request.args)
        return Response(picture, mimetype="image/jpeg")

    @application.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response

    @application.errorhandler(KfdaError)
    def explain(error: KfdaError) -> ResponseReturnValue:
        return {"error": printable(str(error))}, _status_of(error)

    @application.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> ResponseReturnValue:
        return {"error": error.description}, error.code or 500

    return application


def _status_of(error: KfdaError) -> int:
    if isinstance(error, NotInAlbumError | ImageError):
        return 404
    return 409 if isinstance(error, ModelError) else 400
